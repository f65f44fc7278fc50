"""The call tree of a serial program."""
import random
from collections import Counter

import pytest

from scripting import escaped, play
from support import BUILD, ROOT, Run, execute, link_flags, messages

SETTINGS = {"PERIGEE_OUTPUT": "run"}


def calls_by_path():
    return {path: int(row["calls"]) for path, row in Run().paths().items()}


@pytest.fixture
def threads(compiled):
    return compiled("regions/threads.c", *link_flags())


@pytest.mark.parametrize("clock", ["auto", "monotonic"])
def test_times_are_those_of_the_sleeps(script, clock):
    play(script, "begin a; sleep 100; begin b; sleep 50; end b; enter b; sleep 150; leave b; end a",
         env={"PERIGEE_CLOCK": clock})
    outer, inner = ({key: float(row[key]) for key in row if key.endswith("_s") and row[key]}
                    for row in Run().paths().values())
    whole = float(Run().terms()["run.elapsed_s"])
    assert 0.3 <= outer["inclusive_s"] <= whole
    assert outer["exclusive_s"] >= 0.1 and inner["min_s"] >= 0.05 and inner["max_s"] >= 0.15
    assert inner["min_s"] + inner["max_s"] == pytest.approx(inner["inclusive_s"], abs=1e-8)
    assert outer["exclusive_s"] + inner["inclusive_s"] == pytest.approx(outer["inclusive_s"])


def test_names_and_handles_are_one_region_with_its_first_group(script):
    play(script, "begin a; leave a; register a solver; register a later; enter a; end a")
    assert [(row["name"], row["group"], row["calls"]) for row in Run().table()] == [
        ("a", "solver", "2")]


def test_recursion_counts_once_in_the_flat_total(script):
    play(script, "begin r; begin x; begin r; begin r; sleep 50; end r; end r; end x; end r")
    assert calls_by_path() == {"r": 1, "r => x": 1, "r => x => r": 1, "r => x => r => r": 1}
    flat = {region["name"]: region for region in Run().json()["regions"]}
    assert flat["r"]["calls"] == 3
    assert flat["r"]["inclusive_s"]["mean"] == pytest.approx(
        float(Run().paths()["r"]["inclusive_s"]))


@pytest.mark.parametrize("slip, tree, culprit", [
    ("begin a; begin lost; end a", {"a": 3, "a => lost": 3}, "lost"),
    ("begin a; end extra; end a", {"a": 3}, "extra"),
    ("begin a; begin crossed; end a; end crossed", {"a": 3, "a => crossed": 3}, "crossed"),
])
def test_a_slip_warns_once_and_leaves_the_rest_right(script, slip, tree, culprit):
    result = play(script, "; ".join([slip] * 3 + ["begin later; end later"]))
    assert calls_by_path() == {**tree, "later": 1}
    (warning,) = messages(result)
    assert f'"{culprit}"' in warning and culprit in Run().report()


def test_a_region_open_at_the_end_counts_and_is_named(script):
    (warning,) = messages(play(script, "begin open; sleep 50"))
    row = Run().paths()["open"]
    assert '"open"' in warning and row["calls"] == "1" and float(row["open_s"]) >= 0.05


OPENING, CLOSING = ["begin", "enter"], ["end", "leave"]


def model(steps):
    """An end closes the innermost region of its name, and all inside it; or nothing."""
    calls, stack = Counter(), []
    for verb, name in steps:
        if verb in OPENING:
            stack.append(name)
            calls[" => ".join(stack)] += 1
        elif name in stack:
            while stack.pop() != name:
                pass
    return calls


def random_steps(seed):
    generator, steps, stack = random.Random(seed), [], []
    slip_rate = generator.choice([0, 0.02, 0.3])
    for _ in range(3000):
        name = generator.choice(["a", "bb", "four", "eight888", "nine99999", "x" * 40])
        if generator.random() < slip_rate:
            steps.append((generator.choice(OPENING + 2 * CLOSING), name))
        elif stack and generator.random() < 0.5 + len(stack) / 50:
            steps.append((generator.choice(CLOSING), stack.pop()))
        else:
            steps.append((generator.choice(OPENING), name))
            stack.append(name)
    return steps


@pytest.mark.parametrize("seed", range(12))
def test_random_sequences_follow_the_model(script, seed):
    steps = random_steps(seed)
    settings = [{}, {"PERIGEE_CLOCK": "monotonic"}, {"PERIGEE_IMAGE": "copied"}][seed % 3]
    play(script, [" ".join(step) for step in steps], env=settings)
    assert calls_by_path() == model(steps)


@pytest.mark.parametrize("limit", ["PERIGEE_MAX_DEPTH=3", "PERIGEE_MAX_NODES=20"])
@pytest.mark.parametrize("seed", range(4))
def test_past_a_limit_random_sequences_keep_their_totals(script, seed, limit):
    steps = random_steps(seed)
    play(script, [" ".join(step) for step in steps], env=dict([limit.split("=")]))
    expected, found = model(steps), calls_by_path()
    own = {path: calls for path, calls in found.items() if not path.endswith("(other)")}
    assert own != found and sum(found.values()) == sum(expected.values())
    assert own == {path: expected[path] for path in own}


def test_deep_recursion_ends_in_other(script):
    result = play(script, ["begin r"] * 100000 + ["end r"] * 100000 + ["begin after", "end after"])
    flat = {region["name"]: region["calls"] for region in Run().json()["regions"]}
    assert flat == {"r": 4096, "(other)": 100000 - 4096, "after": 1}
    assert len(messages(result)) == 1 and "PERIGEE_MAX_DEPTH" in result.stderr


def test_long_names_that_differ_only_at_the_end_stay_distinct(script):
    names = ["n" * length + end for length in (5000, 70000) for end in "ab"]
    play(script, [f"{verb} {name}" for name in names for verb in ("begin", "end")])
    found = list(calls_by_path())
    assert found[:2] == names[:2] and len(set(found)) == 4 and "[cut " in found[2]


def test_awkward_names_survive_csv_and_json_and_never_reach_a_terminal(script):
    names = ['q"uo,te', "new\nline\ttab", "back\\slash", "<a>&amp;", "@end", "größe 流体"]
    hostile = [b"\x1b[2Jclear", b"bad\xff", b"=cmd()"]
    play(script, [f"{verb} {escaped(name)}" for name in names + hostile
                  for verb in ("begin", "end")])
    assert list(calls_by_path()) == names[:4] + ["'@end", names[5], "\\x1b[2Jclear", "bad\\xff",
                                                 "'=cmd()"]
    assert [region["name"] for region in Run().json()["regions"]][:6] == names
    report = Run().report("--top", "all")
    assert "\x1b" not in report and "\t" not in report and "größe 流体" in report


def test_threads_have_their_own_exact_trees(threads):
    execute(threads, "together", env=SETTINGS)
    rows = Run().table()
    assert [row["path"] for row in rows if row["thread"] == "0"] == ["first"]
    assert sorted(int(row["calls"]) for row in rows if row["path"] == "work => part") == [
        10000 * n for n in range(1, 9)]


@pytest.mark.parametrize("count, counters", [(10000, ""), (1000, "perf::PAGE-FAULTS")])
def test_short_lived_threads_are_exact_and_leak_no_descriptor(threads, count, counters):
    result = execute(threads, "short_lived", count, env={**SETTINGS, "PERIGEE_COUNTERS": counters})
    assert Run().totals() == {"work": 3 * count + 1, "part": 3 * count + 1}
    assert Run().terms()["run.concurrency"] == str(count + 1) and not messages(result)


def test_a_region_left_open_ends_with_its_thread_and_is_flagged(threads):
    result = execute(threads, "thread_exit", env=SETTINGS)
    rows = Run().paths(thread=1)
    assert set(rows) == {"left open", "left open => destructor"}
    assert (rows["left open"]["unended"], rows["left open"]["open_s"]) == ("1", "")
    assert '"left open"' in result.stderr and "left open *" in Run().report()


def test_threads_that_still_record_at_exit_damage_nothing(threads, image):
    execute(threads, "busy_at_exit", env=image)
    assert Run().totals()["busy_at_exit"] == 1 and not Run().images()


def test_the_process_ends_when_main_has_left_by_pthread_exit(threads, image):
    result = execute(threads, "main_exits_first", env=image, timeout=30)
    assert result.stdout == "still buffered at the end\n" and not Run().images()
    assert Run().totals()["after main"] == 1 and Run().json()["status"] == "completed"


def test_a_million_nodes_fit(threads):
    result = execute(threads, "square", 1000, env=SETTINGS)
    assert not messages(result)
    assert "not shown: 1000999 paths" in Run().report("--view", "tree", "--top", "1")


def test_past_the_memory_limit_totals_stay_right(threads):
    result = execute(threads, "square", 200, env={**SETTINGS, "PERIGEE_MAX_MEMORY": "256K"})
    totals = Run().totals()
    assert sum(totals.values()) == 2 * 200 * 200 and totals["(other)"] > 0
    assert all("PERIGEE_MAX_MEMORY" in line for line in messages(result)) and messages(result)


def test_memory_does_not_grow_with_calls(threads):
    assert int(execute(threads, "many_calls", env=SETTINGS).stdout) < 128 * 1024
    assert Run().terms()["custom.progress"] == "49999"


def test_scopes_end_with_exceptions_in_the_cpp_example(compiled):
    program = compiled(ROOT / "examples" / "sort.cpp", *link_flags(), compiler="g++")
    assert not messages(execute(program, env=SETTINGS))
    for thread in 0, 1:
        assert set(Run().paths(thread=thread)) == {"sort_numbers"} | {
            f"sort_numbers => {name}" for name in ("generate", "check_order", "sort")}


@pytest.mark.parametrize("compiler, source", [
    ("gcc", "tests/programs/harm/progress.c"), ("clang", "tests/programs/regions/script.c"),
    ("g++", "examples/sort.cpp"), ("mpicc", "examples/heat.c")])
@pytest.mark.parametrize("switch", ["-DPERIGEE_DISABLE", "-UPERIGEE_DISABLE"])
def test_the_header_is_clean_and_can_be_compiled_away(compiler, source, switch):
    execute(compiler, "-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror", switch,
            f"-I{BUILD}/include", "-c", ROOT / source, "-o", "program.o")
    assert ("perigee_" in execute("nm", "program.o").stdout) == switch.startswith("-U")
