#include "format/trace.h"

#include <zlib.h>

uint8_t *put_operation(uint8_t *at, const struct trace_operation *operation, uint64_t *last_request)
{
    uint64_t request = operation->request;
    const uint64_t fields[FIELD_COUNT] = {
        [FIELD_COMMUNICATOR] = operation->communicator,
        [FIELD_PEER] = fold_sign(operation->peer),
        [FIELD_TAG] = fold_sign(operation->tag),
        [FIELD_REQUEST] = request ? fold_sign((int64_t)(request - *last_request)) + 1 : 0,
        [FIELD_SENT] = operation->sent,
        [FIELD_RECEIVED] = operation->received,
        [FIELD_OMITTED] = operation->omitted,
    };
    *last_request = request ? request : *last_request;
    at = put_number(at, (RECORD_FIRST_OPERATION + operation->kind) << TAG_BITS | TAG_OTHER);
    uint8_t *present = at++;
    *present = 0;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (fields[i]) {
            *present |= (uint8_t)(1 << i);
            at = put_number(at, fields[i]);
        }
    }
    return at;
}

struct trace_operation operation_from(enum operation_kind kind, const uint64_t fields[FIELD_COUNT],
                                      uint64_t *last_request)
{
    if (fields[FIELD_REQUEST])
        *last_request += (uint64_t)unfold_sign(fields[FIELD_REQUEST] - 1);
    return (struct trace_operation){
        .kind = kind,
        .communicator = (uint32_t)fields[FIELD_COMMUNICATOR],
        .peer = (int32_t)unfold_sign(fields[FIELD_PEER]),
        .tag = (int32_t)unfold_sign(fields[FIELD_TAG]),
        .request = fields[FIELD_REQUEST] ? *last_request : 0,
        .sent = fields[FIELD_SENT],
        .received = fields[FIELD_RECEIVED],
        .omitted = fields[FIELD_OMITTED],
    };
}

uint32_t block_checksum(const struct trace_block *block, const void *stored)
{
    uLong of_header = crc32(0, (const Bytef *)&block->kind, sizeof *block - sizeof block->checksum);
    return (uint32_t)crc32(of_header, stored, block->stored_size);
}
