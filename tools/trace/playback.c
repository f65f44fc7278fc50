#include "trace/playback.h"

#include "support/system.h"
#include "trace/matcher.h"

/* How far the others may get past a call's end, while it waits for a send that seems not to have
 * begun. Then the send is taken to be missing. */
#define PATIENCE_ON_ONE_CLOCK_NS 20000
#define PATIENCE_NS NS_PER_SECOND
#define ENDLESS_PATIENCE_NS (INT64_C(1) << 60)
/* A thread that was moved forward falls back by this share of the time that passes. */
#define SHIFT_DECAY 0.01
/* Polls with less than this between them, on average, are a spin. */
#define LONGEST_SPIN_GAP_NS 500
/* A spin outlasts being preempted, for up to this many times its own length. So a few polls between
 * two pieces of work are none. One poll alone shows no spinning, and the next must follow closely.
 */
#define SPIN_BREAK_MULTIPLE 20
#define LONGEST_SPIN_BREAK_NS (20 * NS_PER_MS)
#define LONGEST_BREAK_AFTER_ONE_POLL_NS 100000

enum stage {
    BETWEEN_CALLS,
    AT_BEGINNING,
    AT_END,
    HINDERED,
};

struct player {
    struct event_reader reader;
    const struct location *location;
    const struct traced_process *process;
    uint32_t number;
    enum stage stage;
    int64_t ns, shift_ns;             /* of its latest step */
    int64_t spin_from_ns, spin_to_ns; /* the second is 0 unless it is spinning */
    int64_t longest_break_ns;         /* that the spin would outlast */
    int64_t due_ns;
    size_t place; /* in the queue */
    struct open_call call;
};

struct playback {
    struct player *players;
    struct player **queue; /* a heap, by when they are due */
    size_t queued;
    int64_t patience_ns;
    struct matcher matcher;
    struct playback_totals totals;
    step_visitor *visit;
    void *context;
};

/* ---- The queue ---- */

static void put_at(struct playback *playback, size_t place, struct player *player)
{
    playback->queue[place] = player;
    player->place = place;
}

static void reschedule(struct playback *playback, struct player *player, int64_t due_ns)
{
    struct player **queue = playback->queue;
    size_t place = player->place;
    player->due_ns = due_ns;
    for (; place && queue[(place - 1) / 2]->due_ns > due_ns; place = (place - 1) / 2)
        put_at(playback, place, queue[(place - 1) / 2]);
    for (size_t child; (child = 2 * place + 1) < playback->queued; place = child) {
        child += child + 1 < playback->queued && queue[child + 1]->due_ns < queue[child]->due_ns;
        if (queue[child]->due_ns >= due_ns)
            break;
        put_at(playback, place, queue[child]);
    }
    put_at(playback, place, player);
}

static void retire(struct playback *playback, struct player *player)
{
    struct player *last = playback->queue[--playback->queued];
    if (last != player) {
        last->place = player->place;
        reschedule(playback, last, last->due_ns);
    }
    events_finish(&player->reader);
    free(player->call.links);
    free(player->call.pending);
}

/* One that is woken in vain just waits again. */
static void wake(waiters_t *waiters, void *context)
{
    struct playback *playback = context;
    FOR_EACH (number, *waiters) {
        struct player *player = &playback->players[*number];
        if (player->stage == HINDERED)
            reschedule(playback, player, player->ns);
    }
    waiters->count = 0;
}

/* ---- Steps ---- */

ALWAYS_INLINE int64_t move_to(struct player *player, uint64_t tick)
{
    int64_t ns = ns_at(player->process, tick);
    if (UNLIKELY(player->shift_ns)) {
        int64_t passed_ns = ns + player->shift_ns - player->ns;
        player->shift_ns = EXCESS(player->shift_ns, (int64_t)(SHIFT_DECAY * (double)passed_ns));
    }
    return player->ns = ns + player->shift_ns;
}

static struct step call_step(const struct player *player, enum step_kind kind)
{
    const struct open_call *call = &player->call;
    return (struct step){.kind = kind,
                         .location = player->number,
                         .path = call->begin.path,
                         .ns = call->begin.ns,
                         .end_ns = player->ns,
                         .shift_ns = player->shift_ns,
                         .spin_from_ns = call->spin_from_ns,
                         .event = call->event,
                         .links = call->links};
}

/* Runs of polls are cut at a length, so a long spin is several that follow each other closely. */
static void follow_polls(struct player *player, struct step *step)
{
    const struct trace_event *event = step->event;
    double calls = 0, between = (double)(event->end - event->tick);
    for (size_t i = 0; i < event->poll_count; i++) {
        calls += (double)event->polls[i].calls;
        between -= (double)event->polls[i].ticks;
    }
    step->is_spin = between * player->process->ns_per_tick <= LONGEST_SPIN_GAP_NS * (calls - 1);
    const int64_t spun_ns = LESSER(step->end_ns - step->spin_from_ns, LONGEST_SPIN_BREAK_NS);
    player->longest_break_ns =
        LESSER(SPIN_BREAK_MULTIPLE * spun_ns,
               calls > 1 ? LONGEST_SPIN_BREAK_NS : LONGEST_BREAK_AFTER_ONE_POLL_NS);
}

static void follow_spin(struct player *player, struct step *step)
{
    const enum event_kind kind = step->event->kind;
    bool is_spinning =
        player->spin_to_ns && step->ns - player->spin_to_ns <= player->longest_break_ns;
    step->spin_from_ns = player->spin_from_ns = is_spinning ? player->spin_from_ns : step->ns;
    step->is_spin = false;
    if (kind == EVENT_POLLS)
        follow_polls(player, step);
    player->spin_to_ns = step->is_spin || (kind == EVENT_FLUSH && is_spinning) ? step->end_ns : 0;
}

static void play_to_next_call(struct playback *playback, struct player *player)
{
    static const enum step_kind kinds[] = {
        [EVENT_ON] = STEP_ON,       [EVENT_OFF] = STEP_OFF,     [EVENT_ENTER] = STEP_ENTER,
        [EVENT_LEAVE] = STEP_LEAVE, [EVENT_POLLS] = STEP_POLLS, [EVENT_FLUSH] = STEP_FLUSH};
    const struct trace_event *event = &player->reader.event;
    struct step step = {.location = player->number, .event = event};
    while (events_next(&player->reader)) {
        playback->totals.events++;
        step.path = event->kind <= EVENT_OFF || event->kind == EVENT_FLUSH
                        ? PATH_OUTSIDE
                        : path_of_node(player->location, event->node);
        step.ns = move_to(player, event->tick);
        if (event->kind == EVENT_CALL) {
            player->call.begin =
                (struct moment){player->number, step.path, step.ns, player->shift_ns, 0};
            follow_spin(player, &step);
            player->call.spin_from_ns = step.spin_from_ns;
            player->stage = AT_BEGINNING;
            reschedule(playback, player, step.ns);
            return;
        }
        step.kind = kinds[event->kind];
        step.end_ns = event->end == event->tick ? step.ns : move_to(player, event->end);
        step.shift_ns = player->shift_ns;
        if (UNLIKELY(event->kind == EVENT_POLLS || player->spin_to_ns))
            follow_spin(player, &step);
        playback->visit(&step, playback->context);
    }
    player->stage = BETWEEN_CALLS;
    retire(playback, player);
}

static void begin_call(struct playback *playback, struct player *player)
{
    struct open_call *call = &player->call;
    call_prepare(&playback->matcher, call);
    playback->totals.events += 1 + call->count;
    struct step step = call_step(player, STEP_CALL_BEGINS);
    playback->visit(&step, playback->context);
    call->begin.mark = step.mark;
    call_begin(&playback->matcher, call);
    player->stage = AT_END;
    reschedule(playback, player, move_to(player, call->event->end));
}

static void move_past_causes(struct playback *playback, struct player *player)
{
    int64_t move_ns = 0;
    for (size_t i = 0; i < player->call.count; i++)
        if (player->call.links[i].is_certain)
            move_ns = GREATER(move_ns, player->call.links[i].other.ns - player->ns);
    player->ns += move_ns;
    player->shift_ns += move_ns;
    playback->totals.moves += move_ns > 0;
    playback->totals.longest_move_ns = GREATER(playback->totals.longest_move_ns, move_ns);
}

static void end_call(struct playback *playback, struct player *player)
{
    struct open_call *call = &player->call;
    if (player->stage == AT_END)
        call_return(&playback->matcher, call);
    bool may_wait = player->stage == AT_END || player->due_ns == player->ns;
    waiters_t *waiters = may_wait ? call_hindrance(&playback->matcher, call) : NULL;
    if (waiters) {
        *ARRAY_ADD(*waiters) = player->number;
        player->stage = HINDERED;
        reschedule(playback, player, player->ns + playback->patience_ns);
        return;
    }
    call_end(&playback->matcher, call);
    move_past_causes(playback, player);
    struct step step = call_step(player, STEP_CALL_ENDS);
    playback->visit(&step, playback->context);
    play_to_next_call(playback, player);
}

static struct playback_totals play_with(struct traced_run *traces, int64_t patience_ns,
                                        step_visitor *visit, void *context)
{
    const size_t count = traces->locations.count;
    struct playback playback = {
        .players = allocate(count, sizeof *playback.players),
        .queue = allocate(count, sizeof(void *)),
        .patience_ns = patience_ns,
        .matcher = {.traces = traces,
                    .totals = &playback.totals,
                    .wake = wake,
                    .context = &playback},
        .visit = visit,
        .context = context,
    };
    matcher_start(&playback.matcher);
    for (uint32_t i = 0; i < count; i++) {
        struct player *player = &playback.players[i];
        const struct location *location = &traces->locations.items[i];
        struct traced_process *process = &traces->processes.items[location->process];
        *player = (struct player){.location = location, .process = process, .number = i};
        player->call.event = &player->reader.event;
        events_start(&player->reader, &process->file, location->events);
        player->place = playback.queued++;
        playback.queue[player->place] = player;
        play_to_next_call(&playback, player);
    }
    while (playback.queued) {
        struct player *player = playback.queue[0];
        (player->stage == AT_BEGINNING ? begin_call : end_call)(&playback, player);
    }
    matcher_finish(&playback.matcher);
    free(playback.players);
    free(playback.queue);
    return playback.totals;
}

struct playback_totals play(struct traced_run *traces, step_visitor *visit, void *context)
{
    return play_with(traces, traces->clock_count > 1 ? PATIENCE_NS : PATIENCE_ON_ONE_CLOCK_NS,
                     visit, context);
}

struct playback_totals play_patiently(struct traced_run *traces, step_visitor *visit, void *context)
{
    return play_with(traces, ENDLESS_PATIENCE_NS, visit, context);
}
