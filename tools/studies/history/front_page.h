/* The site's index.html. tools/page/dashboard/dashboard.d.ts describes its data. */
#pragma once

#include "studies/history/site.h"

#include <stdio.h>

/* Only if can_write_pages(). */
void print_front_page(FILE *out, const struct history *history, const struct website *site);
