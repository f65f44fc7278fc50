#pragma once

/* Members of struct profile */
#define HEAP_TABLES
