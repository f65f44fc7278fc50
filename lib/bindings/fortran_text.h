/* Fortran's strings: bytes with no NUL, padded with blanks, whose length is a hidden argument. */
#pragma once

#include "measure/quick.h"

/* A size_t with some compilers and an int with others; either way, this half of it is right. */
typedef uint32_t fortran_length_t;

ALWAYS_INLINE size_t without_padding(const char *text, size_t length)
{
    while (length && text[length - 1] == ' ')
        length--;
    return length;
}

static inline const char *terminated_copy(char *copy, size_t size, const char *text)
{
    *(char *)mempcpy(copy, text, size - 1) = '\0';
    return copy;
}

/* Declares `name` as a C string on the stack, so that no allocator is called. */
#define FROM_FORTRAN(name, text, length)                                            \
    char name##_room[LESSER(without_padding(text, length), REGION_NAME_LIMIT) + 1]; \
    const char *name = terminated_copy(name##_room, sizeof name##_room, text)

/* As begin_quickly and end_quickly, for `length` bytes that are the whole name. */

ALWAYS_INLINE bool has_name(const struct node *node, const char *text, size_t length)
{
    return length && node->name_length == length && memcmp(node->name, text, length) == 0;
}

ALWAYS_INLINE bool begin_bytes_quickly(struct thread *thread, const char *text, size_t length)
{
    if (UNLIKELY(!LOAD(thread->is_fast)))
        return false;
    struct node *node = *guess_for(thread, text);
    return LIKELY(node && node->parent == thread->current && has_name(node, text, length)) &&
           enter_known_node(thread, node);
}

ALWAYS_INLINE bool end_bytes_quickly(struct thread *thread, const char *text, size_t length)
{
    if (UNLIKELY(!LOAD(thread->is_fast) || !has_name(thread->current, text, length)))
        return false;
    leave_current_node(thread);
    return true;
}
