#include "analysis/topic.h"

const struct topic samples_topic = {.name = "samples", .title = "Hot functions"};
