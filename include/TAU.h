/* The part of TAU's interface that Perigee offers: TAU_METADATA. Link with -lperigee.
 * Define PERIGEE_DISABLE to compile it away. */
#ifndef PERIGEE_TAU_H
#define PERIGEE_TAU_H

#include "perigee.h"

#ifndef PERIGEE_DISABLE

#ifdef __cplusplus
extern "C" {
#endif

/* As perigee_metadata, except that the first value of a key stays, as it does under TAU. */
PERIGEE_API void Tau_metadata(const char *name, const char *value);

#ifdef __cplusplus
}
#endif

/* TAU's macros bring their own semicolon, and some programs rely on that. */
#define TAU_METADATA(name, value) Tau_metadata(name, value);

#else

#define TAU_METADATA(name, value) perigee_metadata(name, value);

#endif

#endif
