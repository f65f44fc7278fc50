#include "analysis/topic.h"

const struct topic memory_topic = {.name = "memory", .title = "Memory"};
