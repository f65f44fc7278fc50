/* The symbols of loaded modules. Unlike dlsym, these may be called from inside the loader: they
 * do not allocate, and leave errno and dlerror alone. */
#pragma once

#include "support/modules.h"

/* Whether a module has been loaded since the last call. */
bool modules_have_grown(void);
bool symbol_is_exported(const struct module *module, const char *name);
/* Makes the loader pass over a definition from now on, unless the kernel forbids the change. What
 * is bound to it stays so. */
void symbol_withdraw(const struct module *module, const char *name);
