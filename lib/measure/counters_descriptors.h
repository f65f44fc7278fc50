/* Keeps the counters' descriptors out of the program's way. They take the lowest free numbers, and
 * a program that closes all it does not know would get those for its own files, which would then be
 * read as counters. So the low ones are held while counters are opened. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    HIGH_DESCRIPTOR = 512
};

struct held_descriptors {
    int16_t numbers[HIGH_DESCRIPTOR];
    size_t count;
    int floor;
};

void hold_low_descriptors(struct held_descriptors *held);
/* Also marks the counters that were opened meanwhile to close on exec, which PAPI does not. */
void release_low_descriptors(const struct held_descriptors *held);
