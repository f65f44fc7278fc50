#include "analysis/topic.h"

const struct topic files_topic = {.name = "files", .title = "Files"};
