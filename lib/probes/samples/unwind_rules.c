#include "probes/samples/unwind_rules.h"

/* ---- Numbers ---- */

static uint64_t extend_sign(uint64_t value, size_t bits)
{
    return bits < 64 && value >> (bits - 1) & 1 ? value | UINT64_MAX << bits : value;
}

static uint64_t read_groups(const uint8_t **at, bool is_signed)
{
    uint64_t value = 0;
    size_t bits = 0;
    for (bool has_more = true; has_more && bits < 64; bits += 7) {
        has_more = **at & 0x80;
        value |= (uint64_t)(*(*at)++ & 0x7f) << bits;
    }
    return is_signed ? extend_sign(value, bits) : value;
}

uint64_t read_unsigned(const uint8_t **at)
{
    return read_groups(at, false);
}

int64_t read_signed(const uint8_t **at)
{
    return (int64_t)read_groups(at, true);
}

uint64_t read_fixed(const uint8_t **at, size_t size, bool is_signed)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t) * (*at)++ << 8 * i;
    return is_signed ? extend_sign(value, 8 * size) : value;
}

enum pointer_encoding {
    POINTER_SIZE_MASK = 0x07,
    POINTER_IN_GROUPS = 0x01,
    POINTER_OF_2 = 0x02,
    POINTER_OF_4 = 0x03,
    POINTER_SIGNED = 0x08,
    POINTER_ORIGIN_MASK = 0x70,
    POINTER_FROM_ITSELF = 0x10,
    POINTER_FROM_INDEX = 0x30,
};

static uintptr_t read_pointer(const uint8_t **at, unsigned encoding)
{
    uintptr_t origin = (encoding & POINTER_ORIGIN_MASK) == POINTER_FROM_ITSELF ? (uintptr_t)*at : 0;
    unsigned form = encoding & POINTER_SIZE_MASK;
    size_t size = form == POINTER_OF_2 ? 2 : form == POINTER_OF_4 ? 4 : 8;
    return origin + (form == POINTER_IN_GROUPS ? read_groups(at, encoding & POINTER_SIGNED)
                                               : read_fixed(at, size, encoding & POINTER_SIGNED));
}

/* ---- Entries ---- */

/* The entry of the last function that starts at or before `address`, or NULL. */
static const uint8_t *search_index(const uint8_t *index, uintptr_t address)
{
    const uint8_t version = index[0], *at = index + 4;
    if (version != 1 || index[3] != (POINTER_FROM_INDEX | POINTER_SIGNED | POINTER_OF_4))
        return NULL;
    read_pointer(&at, index[1]);
    size_t low = 0, high = read_pointer(&at, index[2]);
    const struct {
        int32_t function, entry;
    } *table = (const void *)at;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table[middle].function <= (intptr_t)(address - (uintptr_t)index))
            low = middle + 1;
        else
            high = middle;
    }
    return low ? index + table[low - 1].entry : NULL;
}

/* What the entries of many functions share. */
struct common_entry {
    uint64_t code_unit;
    int64_t data_unit;
    unsigned encoding;
    bool has_extras;
    const uint8_t *program, *end;
};

/* NULL for a 64-bit length, which no linker writes. */
static const uint8_t *read_end(const uint8_t **at)
{
    uint64_t length = read_fixed(at, 4, false);
    return length && length != UINT32_MAX ? *at + length : NULL;
}

static void skip_block(const uint8_t **at)
{
    uint64_t length = read_unsigned(at);
    *at += length;
}

static bool read_common_entry(const uint8_t *at, struct common_entry *common,
                              struct frame_rules *rules)
{
    *common = (struct common_entry){.end = read_end(&at)};
    if (!common->end || read_fixed(&at, 4, false) != 0)
        return false;
    const uint8_t version = *at++, *letters = at;
    while (*at++)
        continue;
    common->code_unit = read_unsigned(&at);
    common->data_unit = read_signed(&at);
    rules->return_register = version == 1 ? *at++ : read_unsigned(&at);
    rules->is_signal_frame = false;
    common->program = at;
    common->has_extras = *letters == 'z';
    if (common->has_extras) {
        skip_block(&common->program);
        read_unsigned(&at);
        letters++;
    }
    for (; *letters; letters++) {
        if (*letters == 'R') {
            common->encoding = *at++;
        } else if (*letters == 'P') { /* the language's exception routine */
            unsigned encoding = *at++;
            read_pointer(&at, encoding);
        } else if (*letters == 'L') {
            at++;
        } else if (*letters == 'S') {
            rules->is_signal_frame = true;
        } else if (*letters != 'B' && *letters != 'G') { /* AArch64's keys and tags */
            return false;
        }
    }
    return (version == 1 || version == 3) && rules->return_register < REGISTER_COUNT;
}

/* ---- Programs ---- */

/* DWARF's names, without DW_CFA_. The last three hold an operand in their low bits. */
enum instruction {
    NOP,
    SET_LOC,
    ADVANCE_LOC1,
    ADVANCE_LOC2,
    ADVANCE_LOC4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SF,
    DEF_CFA_SF,
    DEF_CFA_OFFSET_SF,
    VAL_OFFSET,
    VAL_OFFSET_SF,
    VAL_EXPRESSION,
    AARCH64_NEGATE_RA_STATE = 0x2d,
    GNU_ARGS_SIZE,
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

static int64_t read_offset(const uint8_t **at, const struct common_entry *common, bool is_signed)
{
    return (int64_t)(read_groups(at, is_signed) * (uint64_t)common->data_unit);
}

static bool set_register_rule(enum instruction instruction, uint64_t number, const uint8_t **at,
                              const struct common_entry *common, struct frame_rules *rules)
{
    struct rule rule = {RULE_UNCHANGED, 0};
    switch (instruction) {
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
        rule = (struct rule){RULE_AT_OFFSET,
                             read_offset(at, common, instruction == OFFSET_EXTENDED_SF)};
        break;
    case VAL_OFFSET:
    case VAL_OFFSET_SF:
        rule = (struct rule){RULE_IS_OFFSET, read_offset(at, common, instruction == VAL_OFFSET_SF)};
        break;
    case RESTORE_EXTENDED:
        rule = number < REGISTER_COUNT ? rules->initial.registers[number] : rule;
        break;
    case UNDEFINED:
        rule.kind = RULE_UNDEFINED;
        break;
    case SAME_VALUE:
        break;
    case REGISTER:
        rule = (struct rule){RULE_IN_REGISTER, (int64_t)read_unsigned(at)};
        break;
    case EXPRESSION:
    case VAL_EXPRESSION:
        rule = (struct rule){instruction == EXPRESSION ? RULE_AT_EXPRESSION : RULE_IS_EXPRESSION,
                             (intptr_t)*at};
        skip_block(at);
        break;
    default:
        return false;
    }
    if (number < REGISTER_COUNT)
        rules->row.registers[number] = rule;
    return true;
}

static bool change_row(enum instruction instruction, const uint8_t **at,
                       const struct common_entry *common, struct frame_rules *rules)
{
    struct rule_row *row = &rules->row;
    switch (instruction) {
    case NOP:
    case AARCH64_NEGATE_RA_STATE: /* every return address is stripped of its signature */
        return true;
    case GNU_ARGS_SIZE:
        read_unsigned(at);
        return true;
    case REMEMBER_STATE:
        if (rules->remembered_count == COUNT_OF(rules->remembered))
            return false;
        rules->remembered[rules->remembered_count++] = *row;
        return true;
    case RESTORE_STATE:
        if (!rules->remembered_count)
            return false;
        *row = rules->remembered[--rules->remembered_count];
        return true;
    case DEF_CFA:
    case DEF_CFA_SF:
    case DEF_CFA_REGISTER:
        row->base_register = read_unsigned(at);
        row->base_expression = NULL;
        if (instruction == DEF_CFA_REGISTER)
            return true;
        __attribute__((fallthrough));
    case DEF_CFA_OFFSET:
    case DEF_CFA_OFFSET_SF:
        row->base_offset = instruction == DEF_CFA || instruction == DEF_CFA_OFFSET
                               ? (int64_t)read_unsigned(at)
                               : read_offset(at, common, true);
        return true;
    case DEF_CFA_EXPRESSION:
        row->base_expression = *at;
        skip_block(at);
        return true;
    default:
        return set_register_rule(instruction, read_unsigned(at), at, common, rules);
    }
}

/* Runs a program that starts at `place`, until it has passed `address`. */
static bool run_program(const uint8_t *at, const uint8_t *end, uintptr_t place, uintptr_t address,
                        const struct common_entry *common, struct frame_rules *rules)
{
    bool is_understood = true;
    while (is_understood && at < end && place <= address) {
        const unsigned byte = *at++, operand = byte % ADVANCE_LOC, high = byte - operand;
        if (high == ADVANCE_LOC)
            place += operand * common->code_unit;
        else if (high)
            is_understood = set_register_rule(high == OFFSET ? OFFSET_EXTENDED : RESTORE_EXTENDED,
                                              operand, &at, common, rules);
        else if (byte == SET_LOC)
            place = read_pointer(&at, common->encoding);
        else if (byte >= ADVANCE_LOC1 && byte <= ADVANCE_LOC4)
            place += read_fixed(&at, (size_t)1 << (byte - ADVANCE_LOC1), false) * common->code_unit;
        else
            is_understood = change_row(byte, &at, common, rules);
    }
    return is_understood;
}

bool frame_rules_find(const uint8_t *frame_index, uintptr_t address, struct frame_rules *rules)
{
    const uint8_t *at = frame_index ? search_index(frame_index, address) : NULL;
    const uint8_t *end = at ? read_end(&at) : NULL, *link = at;
    struct common_entry common;
    if (!end || !read_common_entry(link - read_fixed(&at, 4, false), &common, rules))
        return false;
    uintptr_t start = read_pointer(&at, common.encoding);
    if (address - start >= read_pointer(&at, common.encoding & POINTER_SIZE_MASK))
        return false;
    if (common.has_extras)
        skip_block(&at);

    rules->row = rules->initial = (struct rule_row){.base_register = REGISTER_COUNT};
    rules->remembered_count = 0;
    if (!run_program(common.program, common.end, start, address, &common, rules))
        return false;
    rules->initial = rules->row;
    return run_program(at, end, start, address, &common, rules);
}
