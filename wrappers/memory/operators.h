/* Keeps this library's operator new and delete from hiding those of one that is loaded later. */
#pragma once

#include <stdbool.h>

/* `is_blind`: the loader's allocations do not come here, so no review will follow. */
void operators_start(bool is_blind);
/* For each allocation of the loader while it adds modules. It makes one after it has mapped the
 * last of them, for their search list, and before it binds any. Keeps errno. */
void operators_review(void);
