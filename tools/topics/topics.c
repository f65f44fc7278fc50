#include "analysis/topic.h"

const struct topic *const topics[TOPIC_COUNT] = {
#define X(name) &name##_topic,
    TOPICS(X)
#undef X
};
