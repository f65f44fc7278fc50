#include "run/roster.h"

struct candidate {
    struct member member;
    struct profile_process process; /* its host is NULL until it is known */
    bool is_superseded;
};

typedef ARRAY(struct candidate) candidates_t;

static void add_candidate(struct roster *roster, candidates_t *candidates,
                          const struct run_file *file)
{
    struct candidate candidate = {
        .member = {.is_image = file->kind == LIVE_IMAGE,
                   .is_extra = file->kind == EXTRA_PROFILE,
                   .rank = file->rank},
    };
    struct error error;
    bool is_readable = true;
    if (file->kind == LIVE_IMAGE) {
        is_readable =
            image_file_peek(file->path, &candidate.process, &candidate.member.state, &error);
    } else if (file->kind == EXTRA_PROFILE) {
        struct profile profile;
        is_readable = profile_read(file->path, &profile, &error);
        if (is_readable)
            candidate.process = process_copy(&profile.process);
        profile_free(&profile);
    }
    if (!is_readable) {
        if (file_exists(file->path))
            strings_add(&roster->problems, error.text);
        return;
    }
    if (candidate.process.host) {
        candidate.member.rank = candidate.process.rank;
        candidate.member.is_extra |= candidate.process.standing == STANDING_EXTRA;
    }
    candidate.member.path = text_copy(file->path);
    *ARRAY_ADD(*candidates) = candidate;
}

/* A profile that cannot be read makes no claim, and is reported when someone reads it. */
static void identify(struct candidate *candidate)
{
    struct profile profile = {0};
    struct error ignored;
    if (!candidate->process.host && profile_read(candidate->member.path, &profile, &ignored))
        candidate->process = process_copy(&profile.process);
    profile_free(&profile);
}

/* A process can have both an image and a profile. The profile counts, unless the process was taken
 * for dead and has gone on since. */
static bool is_superseded(const struct candidate *one, const struct candidate *rivals, size_t count)
{
    for (const struct candidate *twin = rivals; twin < rivals + count; twin++) {
        if (twin->member.is_image == one->member.is_image ||
            !process_is_same(&one->process, &twin->process))
            continue;
        return one->member.is_image ? twin->process.ticks >= one->process.ticks
                                    : twin->process.ticks > one->process.ticks;
    }
    return false;
}

/* Of several processes that name one rank, leaves it to the best. */
static void settle(struct candidate *rivals, size_t count)
{
    for (size_t i = 0; i < count; i++)
        identify(&rivals[i]);
    struct candidate *best = NULL;
    for (struct candidate *rival = rivals; rival < rivals + count; rival++) {
        rival->is_superseded = is_superseded(rival, rivals, count);
        if (rival->is_superseded || rival->member.is_extra)
            continue;
        rival->member.is_extra = true;
        if (!best || process_outranks(&rival->process, &best->process))
            best = rival;
    }
    if (best)
        best->member.is_extra = false;
}

static int compare_candidates(const void *a, const void *b)
{
    return ORDER_OF(((const struct candidate *)a)->member.rank,
                    ((const struct candidate *)b)->member.rank);
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return a->is_extra != b->is_extra ? a->is_extra - b->is_extra : ORDER_OF(a->rank, b->rank);
}

/* Frees the list. */
static struct roster roster_of(run_files_t files)
{
    struct roster roster = {0};
    candidates_t candidates = {0};
    FOR_EACH (file, files)
        add_candidate(&roster, &candidates, file);
    run_files_free(&files);

    ARRAY_SORT(candidates, compare_candidates);
    for (size_t i = 0, count; i < candidates.count; i += count) {
        struct candidate *first = &candidates.items[i];
        for (count = 1; i + count < candidates.count; count++)
            if (first[count].member.rank != first->member.rank)
                break;
        if (count > 1)
            settle(first, count);
    }

    FOR_EACH (candidate, candidates) {
        if (!candidate->is_superseded)
            *ARRAY_ADD(roster.members) = candidate->member;
        else if (candidate->member.is_image)
            *ARRAY_ADD(roster.superseded) = candidate->member.path;
        else
            free(candidate->member.path);
        process_free(&candidate->process);
    }
    ARRAY_FREE(candidates);
    ARRAY_SORT(roster.members, compare_members);
    return roster;
}

struct roster roster_load(const char *run)
{
    return roster_of(run_list(run));
}

struct roster roster_load_rank(const char *run, int64_t rank)
{
    return roster_of(run_list_rank(run, rank));
}

void roster_free(struct roster *roster)
{
    FOR_EACH (member, roster->members)
        free(member->path);
    ARRAY_FREE(roster->members);
    strings_free(&roster->superseded);
    strings_free(&roster->problems);
}

bool member_read(const char *run, struct member *member, struct profile *profile,
                 struct error *error)
{
    if (member->is_image) {
        bool is_read = image_file_read(member->path, 0, profile, error);
        if (is_read || member->is_extra || file_exists(member->path))
            return is_read;
        profile_free(profile);
        free(member->path);
        *member =
            (struct member){.path = rank_profile_path(run, member->rank), .rank = member->rank};
    }
    if (!profile_read(member->path, profile, error))
        return false;
    return profile->process.rank == member->rank ||
           fail(error, "%s: holds rank %d, not the one in its name", member->path,
                (int)profile->process.rank);
}
