#include "analysis/topic.h"

const struct topic openmp_topic = {.name = "openmp", .title = "OpenMP"};
