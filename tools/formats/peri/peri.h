/* PERI XML, the shape that the PERI performance-database group's tools exchanged. It describes a
 * run, and holds no profile. */
#pragma once

#include "formats/format.h"

bool peri_write(struct run *run, const struct export_request *request, struct error *error);
