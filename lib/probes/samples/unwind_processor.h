/* What the unwinder must know of the processor. All is safe in a signal handler. */
#pragma once

#include "probes/samples/unwind_rules.h"

#include <ucontext.h>

/* Fills in REGISTER_COUNT registers, and returns the address of the interrupted instruction. */
uintptr_t load_registers(uintptr_t *registers, const ucontext_t *context);
/* One of the later registers, if it is the same in every frame. */
bool read_constant_register(uint64_t number, uintptr_t *value);
/* The rules for code that has no unwind table, but is known by its instructions. `address` is a
 * return address, or one byte into an interrupted instruction. May change errno. */
bool recognise_code(uintptr_t address, struct frame_rules *rules);
