#include "unit.h"

#include "support/host_list.h"
#include "support/index.h"
#include "support/launch.h"
#include "support/rank_set.h"
#include "support/system.h"

#include <string.h>

TEST(numbers_are_whole_and_in_range)
{
    uint64_t size;
    int64_t value;
    assert_true(parse_unsigned("18446744073709551615", &size) && size == UINT64_MAX);
    assert_true(parse_signed("-9223372036854775808", &value) && value == INT64_MIN);
    assert_true(parse_size("3M", &size) && size == 3145728);
    const char *const bad[] = {"", " 1", "1 ", "+1", "1.0", "0x1", "18446744073709551616", NULL};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_unsigned(bad[i], &size) || parse_signed(bad[i], &value));
    assert_false(parse_signed("9223372036854775808", &value));
    assert_false(parse_size("17179869184G", &size) || parse_size("1MB", &size));
}

TEST(printable_text_has_no_control_or_invalid_byte)
{
    assert_text(text_printable("a\x1b[2J\n\xc3\xa9", ESCAPE_LINE_BREAKS), "a\\x1b[2J\\x0a\xc3\xa9");
    assert_text(text_printable("\t\n\x01", KEEP_LINE_BREAKS), "\t\n\\x01");
    /* Overlong, a surrogate, a C1 control, and cut short. */
    assert_text(text_printable("\xc0\xaf \xed\xa0\x80 \xc2\x9b \xe2\x82", KEEP_LINE_BREAKS),
                "\\xc0\\xaf \\xed\\xa0\\x80 \\xc2\\x9b \\xe2\\x82");
}

TEST(times_agree_with_the_c_library)
{
    for (uint64_t seed = 1, i = 0; i < 2000; i++) {
        time_t seconds = (time_t)(next_random(&seed) % 8000000000);
        char expected[40];
        struct tm fields;
        strftime(expected, sizeof expected, "%Y-%m-%dT%H:%M:%S.250Z", gmtime_r(&seconds, &fields));
        assert_text(utc_text(seconds * NS_PER_SECOND + 250 * NS_PER_MS), expected);
    }
}

TEST(rank_sets_are_compact)
{
    rank_set_t set = {0};
    const uint32_t ranks[] = {0, 1, 2, 3, 7, 100, 200, 300, 400};
    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        rank_set_add(&set, ranks[i]);
    assert_text(rank_set_text(&set), "0-3,7,100-400:100");
    ARRAY_FREE(set);
    const char *const bad[] = {"", "1,", "2,1", "3-1", "1-5:0", "1:2", "16777216", "a"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(rank_set_parse(bad[i], &set));
}

TEST(random_rank_sets_come_back_from_text)
{
    for (uint64_t seed = 2, round = 0; round < 300; round++) {
        bool is_member[200];
        rank_set_t set = {0}, again;
        for (uint32_t rank = 0; rank < COUNT_OF(is_member); rank++)
            if ((is_member[rank] = rank == 50 || next_random(&seed) % (2 + round % 7) == 0))
                rank_set_add(&set, rank);
        AUTO_FREE char *text = rank_set_text(&set);
        assert_true(rank_set_parse(text, &again));
        for (uint32_t rank = 0; rank < COUNT_OF(is_member); rank++)
            assert_int_equal(rank_set_has(&again, rank), is_member[rank]);
        ARRAY_FREE(set);
        ARRAY_FREE(again);
    }
}

TEST(host_lists_keep_order_and_padding)
{
    strings_t names = text_split("n098 n099 n100 n7 login c9.site c10.site", " "), again = {0};
    AUTO_FREE char *text = host_list_text(&names);
    assert_string_equal(text, "n[098-100,7],login,c[9-10].site");
    assert_true(host_list_parse(text, &again));
    assert_text(strings_join(&again, " "), "n098 n099 n100 n7 login c9.site c10.site");
    assert_false(host_list_parse("n[0-99999999]", &again) || host_list_parse("n[1", &again));
    strings_free(&names);
    strings_free(&again);
}

TEST(an_index_numbers_keys_as_they_come)
{
    struct index index = {0};
    for (int pass = 0; pass < 2; pass++)
        for (uint64_t key = 0; key < 5000; key++)
            assert_int_equal(index_add(&index, &key, sizeof key), key);
    assert_true(index_find(&index, "absent", 6) == INDEX_ABSENT);
    index_free(&index);
}

TEST(a_script_names_its_run)
{
    assert_string_equal(application_name((char *[]){"/bin/lmp", "in.lj"}, 2), "lmp");
    assert_string_equal(application_name((char *[]){"python3.11", "-m", "mpi4py", "a/b.py"}, 4),
                        "b.py");
    assert_string_equal(application_name((char *[]){"sh", "-c", "x"}, 3), "sh");
    assert_text(safe_file_name("../a b;$(c)"), ".._a_b___c_");
}

static void ask_for_too_much(void *was_reached)
{
    free(reallocate(NULL, SIZE_MAX / 2, 4));
    *(bool *)was_reached = true;
}

TEST(guarded_work_is_abandoned_when_memory_runs_out)
{
    bool was_reached = false;
    assert_false(guard_memory(ask_for_too_much, &was_reached));
    assert_false(was_reached);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_whole_and_in_range),
        cmocka_unit_test(printable_text_has_no_control_or_invalid_byte),
        cmocka_unit_test(times_agree_with_the_c_library),
        cmocka_unit_test(rank_sets_are_compact),
        cmocka_unit_test(random_rank_sets_come_back_from_text),
        cmocka_unit_test(host_lists_keep_order_and_padding),
        cmocka_unit_test(an_index_numbers_keys_as_they_come),
        cmocka_unit_test(a_script_names_its_run),
        cmocka_unit_test(guarded_work_is_abandoned_when_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
