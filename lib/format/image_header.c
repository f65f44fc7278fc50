/* What the header of a live image tells without the rest. */
#include "format/image_decoder.h"

#include <string.h>

bool image_header_check(const struct image_header *header, size_t file_size, struct error *error)
{
    if (file_size < sizeof *header)
        return fail(error, "truncated: shorter than its header");
    if (memcmp(header->magic, IMAGE_MAGIC, sizeof header->magic) != 0 || !header->version)
        return fail(error, "not a live image");
    if (header->version > IMAGE_VERSION)
        return fail(error, "has the newer format version %u; this Perigee reads up to %d",
                    header->version, IMAGE_VERSION);
    if (header->size > file_size)
        return fail(error, "truncated: it has %zu of %zu bytes", file_size, (size_t)header->size);
    if (header->header_size < sizeof *header || header->header_size % IMAGE_ALIGNMENT ||
        header->clock > CLOCK_KIND_CNTVCT || header->standing > STANDING_MPI ||
        header->ending > ENDING_SIGNAL || header->mpi_state > MPI_STATE_FINALIZED ||
        header->rank < 0 || header->rank >= RANK_LIMIT || header->ranks < 0 ||
        header->ranks > RANK_LIMIT || !memchr(header->host, '\0', sizeof header->host))
        return fail(error, "corrupt: its header makes no sense");
    return true;
}

static enum lag lag_of(const struct image_header *header)
{
    if (header->is_copy && header->ending == ENDING_NONE && header->standing != STANDING_STARTED)
        return LAG_SINCE_COPY;
    return header->is_cut_short ? LAG_CUT_SHORT : LAG_NONE;
}

void image_describe(const struct image_header *header, struct profile_process *process)
{
    bool has_ended = header->ending != ENDING_NONE;
    const struct image_stamp *start = &header->start;
    const struct image_stamp *last =
        has_ended ? &header->end : &header->heartbeats[header->latest_heartbeat % 2];
    *process = (struct profile_process){
        .rank = header->rank,
        .ranks = header->ranks,
        .standing = header->standing,
        .host = text_copy(header->host),
        .pid = header->pid,
        .birth = header->birth,
        .start_ns = start->wall_ns,
        .clock = header->clock,
        .ticks = since(start->tick, last->tick),
        .ns = since((uint64_t)start->monotonic_ns, (uint64_t)last->monotonic_ns),
        .silence_ns = has_ended ? 0 : header->heartbeat_interval_ns,
        .lags = lag_of(header),
        .ending = header->ending,
        .code = has_ended ? header->code : 0,
        .mpi = (enum mpi_state)header->mpi_state,
        .mpi_from = since(start->tick, header->mpi_from_tick),
        .mpi_to = since(start->tick, header->mpi_to_tick),
        .trace = header->trace_id,
        .cost_inside = header->cost_inside,
        .cost_outside = header->cost_outside,
        .cost_untimed = header->cost_untimed,
        .cost_traced_call = header->cost_traced_call,
        .peak_resident_kib = header->peak_resident_kib,
        .children_cpu_us = header->children_cpu_us,
        .earlier_children_cpu_us = header->earlier_children_cpu_us,
    };
}
