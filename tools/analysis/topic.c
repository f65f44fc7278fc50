#include "analysis/topic.h"

#include "analysis/overview.h"

const struct topic *const topics[TOPIC_COUNT] = {
#define X(name) &name##_topic,
    TOPICS(X, X)
#undef X
};

struct section section_of(const struct overview *overview, enum topic_number topic)
{
    struct section section = {0};
    if (topics[topic]->describe)
        topics[topic]->describe(overview->topics[topic], overview, &section);
    return section;
}

void print_view(const struct terminal *terminal, const struct overview *overview,
                enum topic_number topic, size_t top)
{
    if (topics[topic]->print) {
        topics[topic]->print(terminal, overview, top);
        return;
    }
    struct section section = section_of(overview, topic);
    print_section(terminal, topics[topic]->title, &section, top);
    section_free(&section);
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
