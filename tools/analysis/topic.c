#include "analysis/topic.h"

#include "analysis/overview.h"

const struct topic *const topics[TOPIC_COUNT] = {
#define X(name) &name##_topic,
    TOPICS(X, X)
#undef X
};

void describe_topic(const struct overview *overview, enum topic_number topic,
                    struct document *document)
{
    if (!topics[topic]->describe)
        return;
    document->due_heading = topics[topic]->title;
    topics[topic]->describe(overview->topics[topic], overview, document);
}

void add_topics_figures(const struct overview *overview, struct figures *figures)
{
    for (size_t i = 0; i < TOPIC_COUNT; i++)
        if (topics[i]->figures)
            topics[i]->figures(overview->topics[i], overview, figures);
}

strings_t finding_kinds(void)
{
    strings_t kinds = {0};
    for (size_t i = 0; i < TOPIC_COUNT; i++) {
        for (const struct check *check = topics[i]->checks; check && check->judge; check++) {
            strings_t own = text_split(check->kinds, " ");
            FOR_EACH (kind, own)
                strings_add_once(&kinds, *kind);
            strings_free(&own);
        }
    }
    return kinds;
}
