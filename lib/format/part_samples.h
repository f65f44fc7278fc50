#pragma once

/* Members of struct profile */
#define SAMPLE_TABLES
