/* The record in other tools' shapes. */
#pragma once

#include "metadata/record.h"

#define TAU_NAMESPACE "http://www.cs.uoregon.edu/research/tau"
#define PERI_NAMESPACE "http://peri-scidac.org/"

bool record_to_tau_metadata(struct record *record, struct buffer *xml, struct error *error);
bool record_to_peri(struct record *record, struct buffer *xml, struct error *error);
