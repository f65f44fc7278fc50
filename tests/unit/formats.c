#include "unit.h"

#include "format/gzip.h"
#include "run/outcome.h"
#include "support/system.h"

#include <signal.h>
#include <string.h>

static char *random_text(uint64_t *seed)
{
    static const char awkward[] = "@\\\t\n\r x\xc3\xa9\xff\"";
    size_t length = next_random(seed) % 12;
    char *text = allocate(length + 1, 1);
    for (size_t i = 0; i < length; i++)
        text[i] = (char)(next_random(seed) % 2
                             ? (unsigned char)awkward[next_random(seed) % strlen(awkward)]
                             : 1 + next_random(seed) % 255);
    return text;
}

static struct profile random_profile(uint64_t *seed)
{
    struct profile profile = {
        .process = {.rank = 3, .ranks = 4, .host = text_copy("n1"), .code = -7}};
    ARRAY_ADD(profile.threads)->peer = PEER_ANY;
    for (size_t i = 0; i < 10; i++)
        *ARRAY_ADD(profile.regions) =
            (struct profile_region){.name = random_text(seed),
                                    .group = random_text(seed),
                                    .kind = i ? REGION_KIND_USER : REGION_KIND_THREAD};
    *ARRAY_ADD(profile.nodes) = (struct profile_node){.parent = -1, .module = -1, .calls = 2};
    for (uint64_t count = next_random(seed) % 50; count--;) {
        struct profile_node node = {.parent = (int64_t)(next_random(seed) % profile.nodes.count),
                                    .region = 1 + next_random(seed) % 9,
                                    .module = -1,
                                    .calls = next_random(seed) | 2,
                                    .ticks = next_random(seed) >> 16,
                                    .min = next_random(seed),
                                    .sent = next_random(seed)};
        *ARRAY_ADD(profile.nodes) = node;
        for (int64_t at = node.parent; at >= 0; at = profile.nodes.items[at].parent)
            profile.nodes.items[at].ticks += node.ticks;
    }
    return profile;
}

static bool unpack_profile(const struct buffer *packed, struct profile *profile)
{
    struct buffer text = {0};
    struct error error;
    *profile = (struct profile){0};
    bool is_read = gzip_unpack(packed, TABLE_FILE_LIMIT, &text, &error) &&
                   tables_from_text(&profile_layout, &text, profile, &error) &&
                   profile_check(profile, &error);
    free(text.bytes);
    return is_read;
}

TEST(a_written_profile_reads_back_the_same)
{
    for (uint64_t seed = 3, round = 0; round < 500; round++) {
        struct profile written = random_profile(&seed), read;
        struct buffer packed = profile_pack(&written);
        assert_true(unpack_profile(&packed, &read));
        assert_int_equal(read.process.code, -7);
        assert_int_equal(read.nodes.count, written.nodes.count);
        assert_memory_equal(read.nodes.items, written.nodes.items,
                            read.nodes.count * sizeof *read.nodes.items);
        assert_int_equal(read.regions.count, written.regions.count);
        for (size_t i = 0; i < read.regions.count && read.regions.items; i++) {
            assert_string_equal(read.regions.items[i].name, written.regions.items[i].name);
            assert_string_equal(read.regions.items[i].group, written.regions.items[i].group);
        }
        profile_free(&written);
        profile_free(&read);
        free(packed.bytes);
    }
}

TEST(no_part_of_a_profile_passes_for_the_whole)
{
    uint64_t seed = 4;
    struct profile written = random_profile(&seed), read;
    struct buffer packed = profile_pack(&written);
    while (packed.length--) {
        assert_false(unpack_profile(&packed, &read));
        profile_free(&read);
    }
    profile_free(&written);
    free(packed.bytes);
}

TEST(a_refused_file_leaves_no_half_read_row)
{
    struct buffer text = {0};
    struct term_file file = {0};
    struct error error;
    buffer_add(&text, "perigee-terms\t1\n@terms\tkey\tvalue\ttype\torigin\nuser.name\n@end\n");
    assert_false(tables_from_text(&term_file_layout, &text, &file, &error));
    assert_string_equal(error.text, "corrupt at line 3: too few columns");
    assert_int_equal(file.terms.count, 0);
    free(text.bytes);
}

TEST(what_is_written_is_never_taken_for_a_bomb)
{
    enum {
        SIZE = 24 << 20
    };
    struct buffer text = {0}, again = {0};
    struct error error;
    memset(buffer_reserve(&text, SIZE), 'a', SIZE);
    text.length = SIZE;
    struct buffer packed = gzip_pack(&text);
    assert_true(gzip_unpack(&packed, TABLE_FILE_LIMIT, &again, &error));
    assert_int_equal(again.length, SIZE);
    free(text.bytes);
    free(again.bytes);
    free(packed.bytes);
}

TEST(a_month_of_ticks_does_not_overflow)
{
    const uint64_t month_s = UINT64_C(31) * 86400, hertz = 5000000000;
    struct profile_process process = {.ticks = month_s * hertz, .ns = month_s * NS_PER_SECOND};
    assert_true(profile_seconds(&process, process.ticks / 2) == (double)month_s / 2);
}

static struct fate ended(int64_t rank, enum ending ending, int64_t code, int64_t at_ms)
{
    struct profile_process process = {.rank = rank,
                                      .ending = ending,
                                      .code = code,
                                      .mpi = MPI_STATE_RUNNING,
                                      .ns = (uint64_t)(at_ms * NS_PER_MS),
                                      .silence_ns = 200 * NS_PER_MS};
    return fate_of(&process, PROCESS_GONE);
}

static void assert_outcome(struct fate a, struct fate b, enum job_status status, int64_t first)
{
    struct fate both[] = {a, b};
    struct outcome outcome = outcome_of(&(fates_t){both, 2, 2});
    assert_int_equal(outcome.status, status);
    assert_int_equal(outcome.first ? outcome.first->rank : -1, first);
}

TEST(the_first_rank_is_named_only_when_it_is_known)
{
    /* The other was last heard from earlier, but may have lived until after the abort. */
    assert_outcome(ended(0, ENDING_NONE, 0, 900), ended(1, ENDING_ABORT, 7, 1000), JOB_ABORTED, 1);
    assert_outcome(ended(0, ENDING_NONE, 0, 2000), ended(1, ENDING_EXIT, 0, 1000), JOB_FAILED, 1);
    assert_outcome(ended(0, ENDING_NONE, 0, 2000), ended(1, ENDING_NONE, 0, 1000), JOB_KILLED, 1);
    assert_outcome(ended(0, ENDING_NONE, 0, 1100), ended(1, ENDING_NONE, 0, 1000), JOB_KILLED, -1);
    assert_outcome(ended(0, ENDING_EXIT, 1, 5000), ended(1, ENDING_NONE, 0, 1000), JOB_KILLED, 1);
    /* A time limit reaches all at once. */
    assert_outcome(ended(0, ENDING_SIGNAL, SIGTERM, 1000), ended(1, ENDING_SIGNAL, SIGTERM, 1001),
                   JOB_KILLED, -1);
    assert_outcome(ended(0, ENDING_SIGNAL, SIGTERM, 1001), ended(1, ENDING_SIGNAL, SIGSEGV, 1000),
                   JOB_KILLED, 1);
    /* A launcher's SIGTERM is never the cause, if a rank may have vanished before it. */
    assert_outcome(ended(0, ENDING_SIGNAL, SIGTERM, 1300), ended(1, ENDING_NONE, 0, 1000),
                   JOB_KILLED, -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_written_profile_reads_back_the_same),
        cmocka_unit_test(no_part_of_a_profile_passes_for_the_whole),
        cmocka_unit_test(a_refused_file_leaves_no_half_read_row),
        cmocka_unit_test(what_is_written_is_never_taken_for_a_bomb),
        cmocka_unit_test(a_month_of_ticks_does_not_overflow),
        cmocka_unit_test(the_first_rank_is_named_only_when_it_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
