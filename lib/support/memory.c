#include "support/memory.h"

#include "support/sanitizers.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

static THREAD_LOCAL jmp_buf *innermost_guard;
static const char *kept_advice = "";

void advise_on_memory(const char *advice)
{
    kept_advice = advice;
}

void out_of_memory(void)
{
    if (innermost_guard)
        longjmp(*innermost_guard, 1);
    fprintf(stderr, "perigee: out of memory%s\n", kept_advice);
    exit(EXIT_FAILURE);
}

bool guard_memory(void (*work)(void *), void *argument)
{
    jmp_buf guard;
    jmp_buf *outer = innermost_guard;
    if (setjmp(guard)) {
        innermost_guard = outer;
        return false;
    }
    innermost_guard = &guard;
    work(argument);
    innermost_guard = outer;
    return true;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        out_of_memory();
    return memory;
}

void *reallocate(void *memory, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count ? count : 1, size, &bytes))
        out_of_memory();
    memory = realloc(memory, bytes);
    if (!memory)
        out_of_memory();
    mark_initialised(memory, bytes);
    return memory;
}

void free_variable(void *variable)
{
    void *memory;
    memcpy(&memory, variable, sizeof memory);
    free(memory);
}

void *array_add(void *array, size_t item_size)
{
    struct any_array *any = array;
    if (any->count == any->capacity) {
        size_t capacity = any->capacity ? 2 * any->capacity : 4;
        any->items = reallocate(any->items, capacity, item_size);
        any->capacity = capacity;
    }
    return memset(any->items + any->count++ * item_size, 0, item_size);
}

void array_sort(void *array, size_t item_size, int (*compare)(const void *, const void *))
{
    struct any_array *any = array;
    if (any->count > 1)
        qsort(any->items, any->count, item_size, compare);
}

void array_free(void *array)
{
    struct any_array *any = array;
    free(any->items);
    *any = (struct any_array){0};
}
