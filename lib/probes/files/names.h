/* The files that a process has touched: their numbers, and their records in the live image. */
#pragma once

#include "parts/files.h"

/* The number of OTHER_FILES. */
#define FILE_OTHER 1

struct image_file_name *file_numbered(uint32_t number);
/* FILE_OTHER, with its record made; NO_FILE if that cannot be. Set-up work. */
uint32_t file_other(void);
