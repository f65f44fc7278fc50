/* What the recorder offers the wrappers of file I/O. Like core.h, it is private.
 * All of it keeps errno, and is safe in a signal handler. */
#pragma once

#include "measure/core.h"
#include "parts/files.h"

/* Files are known by number. This one is for what is of no interest. */
#define NO_FILE 0

/* Whether the calling thread's operations on files are the program's, and may be recorded. The
 * functions that name a file are called only if so. */
EXPORTED bool perigee_core_watches_files(void);
/* False in the child of a vfork, which shares its parent's memory. Takes a system call. */
EXPORTED bool perigee_core_is_own_process(void);

/* The kernel is asked on first use, and its answer kept until the descriptor is forgotten. */
EXPORTED uint32_t perigee_core_file_of(int descriptor);
/* Always harmless, in any thread or process. */
EXPORTED void perigee_core_forget_descriptors(unsigned first, unsigned last);
/* The file need not exist. `directory` is a descriptor, or AT_FDCWD. */
EXPORTED uint32_t perigee_core_file_at(int directory, const char *path);
/* False if the path alone shows that it is no file of interest. */
EXPORTED bool perigee_core_may_be_file(const char *path);

struct file_region {
    const char *name;
    uint32_t number; /* 0 until its first call */
};

struct file_call {
    struct thread *thread; /* NULL if it is not recorded at all */
    struct node *node;     /* that it is put down to; NULL in MPI-IO, and during a pause */
    uint32_t region;       /* 0 if it has none */
    bool is_open, has_own_node;
    uint64_t start, ticks;
};

/* `call` is on the stack. Without a region, it is a part of the call that the thread is in. */
EXPORTED void perigee_core_file_begin(struct file_call *call, struct file_region *region);
/* Sets its ticks. Does nothing to a call that has ended, or is all zeros. */
EXPORTED void perigee_core_file_end(struct file_call *call);

struct file_event {
    uint32_t file;
    enum file_operation operation;
    bool is_call, has_failed;
    bool is_access; /* the kernel read or wrote `bytes` */
    uint64_t bytes, ticks;
};

/* For a call that has ended. */
EXPORTED void perigee_core_file_add(const struct file_call *call, const struct file_event *event);

/* `flush` runs in exit: after all destructors, and before the profile is written. */
EXPORTED void perigee_core_flush_at_exit(void (*flush)(void));
