#include "analysis/topic.h"

const struct topic system_topic = {.name = "system", .title = "Operating system"};
