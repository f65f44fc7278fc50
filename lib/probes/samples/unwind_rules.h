/* Reads .eh_frame: for one instruction, the rules that give its caller's registers.
 * The format is DWARF's call frame information, as the Linux Standard Base amends it. */
#pragma once

#include "support/compiler.h"

/* DWARF's numbers. Later registers play no part in finding a caller. */
enum {
#ifdef __x86_64__
    STACK_REGISTER = 7,
    REGISTER_COUNT = 17,
#else
    STACK_REGISTER = 31,
    LINK_REGISTER = 30,
    PLACE_REGISTER = 32,
    REGISTER_COUNT = 33,
#endif
};

/* The "base" is DWARF's canonical frame address: the stack pointer before the call. */
enum rule_kind {
    RULE_UNCHANGED,
    RULE_UNDEFINED,
    RULE_AT_OFFSET, /* from the base */
    RULE_IS_OFFSET,
    RULE_IN_REGISTER,
    RULE_AT_EXPRESSION,
    RULE_IS_EXPRESSION,
};

struct rule {
    enum rule_kind kind;
    int64_t value; /* an offset, a register, or the address of an expression's length */
};

struct rule_row {
    uint64_t base_register;
    int64_t base_offset;
    const uint8_t *base_expression; /* if it is not NULL, it counts instead */
    struct rule registers[REGISTER_COUNT];
};

struct frame_rules {
    struct rule_row row;
    uint64_t return_register;
    bool is_signal_frame;
    /* Room to work in */
    struct rule_row initial, remembered[4];
    size_t remembered_count;
};

/* False if the module has none for `address`, or any that this does not understand. */
bool frame_rules_find(const uint8_t *frame_index, uintptr_t address, struct frame_rules *rules);

/* Each reads a number, and moves past it. */
uint64_t read_unsigned(const uint8_t **at);
int64_t read_signed(const uint8_t **at);
uint64_t read_fixed(const uint8_t **at, size_t size, bool is_signed);
