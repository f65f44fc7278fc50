/* The exported functions, made from functions.h. */
#include "io/intercept.h"
#include "io/streams.h"
#include "measure/wrapping.h"

#include <stdarg.h>

#define DESCRIBE(symbol, real_symbol, name, what, about, position, gives)   \
    static struct function function_##symbol = {#real_symbol,               \
                                                .region = {#name "()", 0},  \
                                                .action = ACTION_##what,    \
                                                .subject = SUBJECT_##about, \
                                                .result = RESULT_##gives,   \
                                                .at = (position)};

/* The C library's headers declare the symbols with their own types, so these have other names. */
#define PLAIN(symbol, ...)                                                      \
    DESCRIBE(symbol, symbol, __VA_ARGS__)                                       \
    EXPORTED any_function wrap_##symbol __asm__(#symbol);                       \
    word wrap_##symbol(word a, word b, word c, word d, word e, word f)          \
    {                                                                           \
        return intercept(&function_##symbol, (const word[]){a, b, c, d, e, f}); \
    }

#define PARAMETERS_1 word last
#define PARAMETERS_2 word a, word last
#define PARAMETERS_3 word a, word b, word last
#define ARGUMENTS_1 last
#define ARGUMENTS_2 a, last
#define ARGUMENTS_3 a, b, last

/* Both architectures pass a va_list by its address. */
#define VARIADIC(symbol, v_symbol, fixed, ...)                                                 \
    DESCRIBE(symbol, v_symbol, __VA_ARGS__)                                                    \
    EXPORTED word wrap_##symbol(PARAMETERS_##fixed, ...) __asm__(#symbol);                     \
    word wrap_##symbol(PARAMETERS_##fixed, ...)                                                \
    {                                                                                          \
        va_list rest;                                                                          \
        va_start(rest, last);                                                                  \
        word result = intercept(&function_##symbol,                                            \
                                (const word[MOST_ARGUMENTS]){ARGUMENTS_##fixed, (word)&rest}); \
        va_end(rest);                                                                          \
        return result;                                                                         \
    }

#include "io/functions.h"

static struct function *const functions[] = {
#define PLAIN(symbol, ...) &function_##symbol,
#define VARIADIC(symbol, ...) &function_##symbol,
#include "io/functions.h"
};

/* All are looked up now, so that no signal handler has to enter the loader. */
__attribute__((constructor)) static void on_load(void)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        STORE(functions[i]->real, (any_function *)next_definition(functions[i]->symbol));
    streams_prepare();
    perigee_core_autostart();
    if (perigee_core_watches_files())
        streams_hook();
}
