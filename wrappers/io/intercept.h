/* One call of a wrapped function.
 *
 * Every argument and result is an integer or a pointer, and x86-64 and AArch64 pass each in one
 * register. So a wrapper takes six plain words, and hands them on untouched. */
#pragma once

#include "probes/files/calls.h"

#include <stdio.h>

typedef uintptr_t word;
typedef word any_function(word, word, word, word, word, word);

enum {
    MOST_ARGUMENTS = 6
};

enum action {
    ACTION_READ = FILE_READ,
    ACTION_WRITE = FILE_WRITE,
    ACTION_OPEN = FILE_OPEN,
    ACTION_CLOSE = FILE_CLOSE,
    ACTION_SEEK = FILE_SEEK,
    ACTION_SYNC = FILE_SYNC,
    ACTION_METADATA = FILE_METADATA,
    ACTION_REOPEN = FILE_OPERATION_COUNT, /* its third argument is the stream */
    ACTION_COPY,
    /* These only change what descriptors stand for, and are not recorded. */
    ACTION_DUPLICATE,
    ACTION_CLOSE_MANY,
};

enum subject {
    SUBJECT_DESCRIPTOR,
    SUBJECT_DIRECTORY,
    SUBJECT_STREAM,
    SUBJECT_STDIN,
    SUBJECT_STDOUT,
    SUBJECT_PATH,
    SUBJECT_PATH_AT, /* the argument before it is a directory's descriptor */
    SUBJECT_NOTHING,
};

enum result {
    RESULT_INT, /* negative on failure, as is the next */
    RESULT_SIZE,
    RESULT_STREAM, /* NULL on failure, as is the next */
    RESULT_DIRECTORY,
    RESULT_OTHER, /* it does not tell of failure */
};

struct function {
    const char *symbol; /* of what does the work */
    any_function *real; /* NULL until it is looked up */
    struct file_region region;
    enum action action;
    enum subject subject;
    enum result result;
    unsigned at;
};

/* The next definition after this library's, or NULL. Keeps errno. */
void *next_definition(const char *symbol);
word intercept(struct function *function, const word arguments[MOST_ARGUMENTS]);

/* A call that is ended even if its thread is cancelled inside it. */
#define GUARDED_CALL __attribute__((cleanup(perigee_core_file_end))) struct file_call
