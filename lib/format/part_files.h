#pragma once

/* Members of struct profile */
#define FILE_TABLES
