/* A program that works with or without MPI may ask whether a weak MPI function is null. A preload
 * must not change the answer, but the loader binds weak and strong references alike. */
#pragma once

/* Makes those that are bound to the wrappers null again, if no MPI stands behind them. For the
 * shared library's constructor. */
void clear_weak_references(void);
