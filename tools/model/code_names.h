/* The names of regions that are pieces of code, which the recorder knows only by address. */
#pragma once

#include "model/sites.h"

/* Renames those that it can. It gives the same names if it is called again. */
void name_code_regions(struct site_table *sites, struct profile *profile);
