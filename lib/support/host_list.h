/* Host names in the short form that schedulers use: "n[001-128,200],gpu7". The order is kept. */
#pragma once

#include "support/text.h"

/* No list has more hosts. */
#define HOST_LIMIT (1 << 20)

/* The names must have no comma or bracket. */
char *host_list_text(const strings_t *names);
/* Appends to `names`. False if the text is malformed, or they would pass the limit. */
bool host_list_parse(const char *text, strings_t *names);
