/* The loader has bound the weak references of a program and its libraries before any code of the
 * wrappers can run. */
#pragma once

#include "support/modules.h"

/* Makes those that are bound to the wrappers null again, if no other module defines them. */
void clear_weak_references(const struct module *wrappers);
