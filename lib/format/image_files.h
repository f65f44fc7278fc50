/* The records that --io keeps in a live image. See part_files.h for their fields. */
#pragma once

#include "format/image.h"

#define IMAGE_FILE IMAGE_FIRST_OF_FILES           /* in shared blocks */
#define IMAGE_FILE_USE (IMAGE_FIRST_OF_FILES + 1) /* in a thread's */

struct image_file_name {
    struct image_record record;
    uint32_t number;
    uint16_t was_read, was_written;
    char path[];
};

struct image_file_use {
    struct image_record record;
    uint32_t node, file;
    uint32_t operation, in_mpi_window;
    struct file_figures figures;
};
