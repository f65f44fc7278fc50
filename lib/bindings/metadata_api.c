/* The metadata calls of <perigee.h>. */
#include "bindings/metadata_api.h"

#include <perigee.h>

#include "bindings/forward.h"
#include "measure/describe.h"
#include "measure/thread.h"
#include "measure/warn.h"

#include <inttypes.h>

struct request {
    const char *key;
    enum term_type type;
    enum overwriting overwriting;
    const char *text;
    int64_t integer;
    double number;
};

static void carry_out(void *argument)
{
    const struct request *request = argument;
    struct buffer digits = {0};
    if (request->type == TYPE_INTEGER)
        buffer_printf(&digits, "%" PRId64, request->integer);
    else if (request->type == TYPE_NUMBER)
        buffer_add_number(&digits, request->number);
    AUTO_FREE char *written = digits.bytes;
    const char *value = written ? written : request->text;
    if (request->key && value)
        describe_user_term(request->key, value, request->type, request->overwriting);
    else
        warn("metadata is ignored: its key or value is NULL");
}

/* False if this thread is not recorded. */
static bool set_term(struct request request)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return false;
    struct setup setup;
    setup_begin(&setup, thread);
    guard_memory(carry_out, &request);
    setup_end(&setup);
    return true;
}

void perigee_metadata(const char *key, const char *value)
{
    if (!set_term((struct request){.key = key, .text = value}))
        FORWARD(perigee_metadata, (void)0, key, value);
}

void perigee_metadata_integer(const char *key, int64_t value)
{
    if (!set_term((struct request){.key = key, .type = TYPE_INTEGER, .integer = value}))
        FORWARD(perigee_metadata_integer, (void)0, key, value);
}

void perigee_metadata_number(const char *key, double value)
{
    if (!set_term((struct request){.key = key, .type = TYPE_NUMBER, .number = value}))
        FORWARD(perigee_metadata_number, (void)0, key, value);
}

void perigee_metadata_boolean(const char *key, int value)
{
    const char *text = value ? "true" : "false";
    if (!set_term((struct request){.key = key, .type = TYPE_BOOLEAN, .text = text}))
        FORWARD(perigee_metadata_boolean, (void)0, key, value);
}

bool metadata_set_first(const char *key, const char *value)
{
    return set_term((struct request){.key = key, .text = value, .overwriting = FIRST_VALUE_WINS});
}
