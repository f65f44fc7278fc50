/* The record in other tools' shapes. */
#pragma once

#include "metadata/record.h"

#define TAU_NAMESPACE "http://www.cs.uoregon.edu/research/tau"
#define PERI_NAMESPACE "http://peri-scidac.org/"

/* A term under the name that TAU has for it. */
struct tau_attribute {
    int64_t rank; /* -1 if all ranks agree */
    size_t order;
    char *name, *value;
};

typedef ARRAY(struct tau_attribute) tau_attributes_t;

/* In order of rank. */
tau_attributes_t tau_attributes_of(struct record *record);
void tau_attributes_free(tau_attributes_t *attributes);

bool record_to_tau_metadata(struct record *record, struct buffer *xml, struct error *error);
bool record_to_peri(struct record *record, struct buffer *xml, struct error *error);
