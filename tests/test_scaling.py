"""Scaling studies. The expected values come from arithmetic, and from NumPy."""
import json
import re
from math import log2
from pathlib import Path

import numpy
import pytest
from pytest import approx

from browser import Browser
from support import OPEN_MPI, ROOT, link_flags, perigee, require
from synthetic import Profile, ticks_of

HOSTILE = "</script><img src=x onerror=console.error(1)>"
SIZES = 1, 2, 4, 8, 16


def write(name, ranks, regions, counts=None, terms=None, **process):
    """`regions` is {name: seconds}, or gives that for a rank. `counts` are those of each rank."""
    for rank in range(ranks):
        times = regions(rank) if callable(regions) else regions
        profile = Profile(sum(map(ticks_of, times.values())) / 1e9, rank, ranks, terms, **process)
        for region, seconds in times.items():
            profile.call(0, region, seconds)
        for counter, value in (counts or {}).items():
            number = profile.add("counters", dict(name=counter, estimated=0))
            profile.add("counts", dict(node=0, counter=number, value=round(value)))
        profile.write(name)
    return name


def series(regions, sizes=SIZES):
    return [write(f"p{p}", p, regions(p)) for p in sizes]


def amdahl(p):
    return {"serial": 1, "solve": 16 / p, "MPI_Allreduce": 0.25 * log2(p)}


def study(*arguments):
    result = json.loads(perigee("scaling", "--format", "json", *arguments).stdout)
    return {**result, "factor": {row["key"]: row["values"] for row in result["efficiencies"]},
            "part": {row["key"]: row["time_s"] for row in result["breakdown"]},
            "region": {row["name"]: row for row in result["regions"]}}


def column(result, key):
    return [size[key] for size in result["sizes"]]


def text(*arguments):
    return " ".join(perigee("scaling", *arguments).stdout.split())


def test_amdahl_with_a_logarithmic_collective():
    result = study(*reversed(series(amdahl)), "--predict", "64")
    p = numpy.array(SIZES)
    useful = 1 + 16 / p
    whole = useful + 0.25 * numpy.log2(p)
    assert result["kind"] == "strong" and "is a guess" in result["guess"]
    assert column(result, "speed_up") == approx(17 / whole)
    assert result["factor"] == {
        "global": approx(17 / whole / p), "parallel": approx(useful / whole),
        "load_balance": approx([1] * 5), "communication": approx(useful / whole),
        "computation": approx(17 / (p * useful))}
    assert result["part"] == {"ideal": approx(17 / p), "extra": approx(1 - 1 / p),
                              "imbalance": approx([0] * 5), "communication": approx(whole - useful)}
    assert [(row["name"], row["stops_at"], row["lost_s"], row["model"]["formula"])
            for row in result["regions"]] == [("MPI_Allreduce", "2", 1, "0.25 log2(p)"),
                                              ("serial", "2", 15 / 16, "1"),
                                              ("solve", None, 0, "16/p")]
    assert result["model"]["formula"] == "1 + 16/p + 0.25 log2(p)"
    assert result["model"]["error"] == approx(0, abs=1e-9)
    assert result["prediction"]["elapsed_s"] == approx(2.75)
    assert result["prediction"]["sum_of_regions_s"] == approx(2.75)


def test_the_text_marks_the_guess_and_the_prediction():
    runs = series(amdahl)
    shown = text(*runs, "--predict", "64")
    for expected in ("strong scaling (a guess)", "speed-up is 5.67, of an ideal 16",
                     "global efficiency 1.00 0.92 0.77* 0.57* 0.35*", "35.4% 31.2% 0.0% 33.3%",
                     "MPI_Allreduce 2 0 s 1.00 s 1.00 s 33.3%", "solve 16/p 0.0% 1.00 s ~250 ms",
                     "Predicted, not measured: 2.75 s on 64 ranks", "4 times the largest",
                     "frequency scaling: not measured"):
        assert expected in shown
    assert max(map(len, perigee("scaling", *runs, "--predict", "64").stdout.splitlines())) <= 80
    short = text(*runs, "--top", "1", "--kind", "strong")
    assert "not shown: 2 regions" in short and "guess" not in short and "Predicted" not in short


def test_weak_scaling_is_guessed_and_can_be_overruled():
    runs = [write(f"p{p}", p, {"solve": 4, "MPI_Alltoall": p / 8},
                  terms={"run.command": f"./app --cells={100 * p}"}) for p in (2, 4, 8)]
    weak, strong = study(*runs), study(*runs, "--kind", "strong")
    assert weak["kind"] == "weak" and "--kind strong" in weak["guess"]
    assert column(weak, "speed_up") == approx([1, 2 * 4.25 / 4.5, 4 * 4.25 / 5])
    assert weak["factor"]["computation"] == approx([1, 1, 1])
    assert weak["factor"]["global"] == approx([4 / 4.25, 4 / 4.5, 4 / 5])
    assert [(row["stops_at"], row["lost_s"]) for row in weak["regions"]] == [("4", 0.75), (None, 0)]
    assert strong["guess"] is None and strong["factor"]["computation"] == approx([1, 0.5, 0.25])
    assert "fastest on 2 ranks" in strong["headline"]


def test_imbalance_and_counters():
    write("one", 1, {"solve": 8}, {"PAPI_TOT_INS": 32e9, "PAPI_TOT_CYC": 16e9})
    write("four", 4, lambda rank: {"solve": rank + 1, "MPI_Barrier": 4 - rank},
          {"PAPI_TOT_INS": 10e9, "PAPI_TOT_CYC": 4e9})
    result = study("one", "four")
    assert "31% of the instructions" in result["guess"]
    assert {key: values[1] for key, values in result["factor"].items()} == approx({
        "global": 0.4, "parallel": 0.5, "load_balance": 0.625, "communication": 0.8,
        "computation": 0.8, "instructions": 0.8, "ipc": 1.25, "frequency": 0.8})
    assert [times[1] for times in result["part"].values()] == approx([2, 0.5, 1.5, 1])
    write("two", 2, {"solve": 4})
    assert study("one", "two", "four")["factor"]["ipc"] == [1, None, approx(1.25)]
    assert "IPC scaling 1.00 not measured 1.25" in text("one", "two", "four")


def test_superlinear_speed_up_has_no_negative_part():
    result = study(*series(lambda p: {"solve": 8 / p**2}, (1, 2)))
    assert result["factor"]["computation"] == [1, 2]
    assert result["part"]["ideal"] == [8, 2] and result["part"]["extra"] == [0, 0]


def test_a_region_stops_where_it_stays_below_the_threshold():
    late = dict(zip(SIZES, (16, 12, 4, 3, 3)))
    result = study(*series(lambda p: {"late": late[p], "tiny": 0.01, "new": int(p > 8)}))
    assert {name: row["stops_at"] for name, row in result["region"].items()} == {
        "late": "8", "tiny": None, "new": "16"}


def test_a_cost_that_begins_at_the_largest_size_is_not_modelled_away():
    runs = series(lambda p: {"solve": 16 / p, "swap": 2 * (p == 16)})
    regions = study(*runs, "--predict", "64")["region"]
    assert regions["swap"]["model"]["predicted_s"] >= 2
    assert regions["swap"]["model"]["poor"] and not regions["solve"]["model"]["poor"]
    assert re.search(r"swap [^%]*p[^%]*%\* 2.00 s", text(*runs))


def test_close_sizes_are_not_taken_for_weak_scaling():
    def kind(seconds):
        return study(*[write(f"p{p}", p, {"solve": seconds(p)},
                             terms={"run.command": f"app {100 * p}"}) for p in (15, 16)])["kind"]

    assert (kind(lambda p: 1 / p), kind(lambda p: 1)) == ("strong", "weak")


def input_file(size, checksum):
    return {"run.input[0].path": "/job/mesh", "run.input[0].size": size,
            "run.input[0].checksum": f"crc32:{checksum}"}


@pytest.mark.parametrize("on_1, on_8, kind", [
    ({}, {}, "strong"),
    ({"run.command": "app 100"}, {"run.command": "app 100"}, "strong"),
    ({"run.command": "app -np 1 -o out1"}, {"run.command": "app -np 8 -o out8"}, "strong"),
    ({"run.command": "app --seed 17"}, {"run.command": "app --seed 18"}, "strong"),
    (input_file(1000, 1), input_file(1001, 2), "strong"),
    ({"run.command": "app -n 100"}, {"run.command": "app -n 800"}, "weak"),
    ({"run.command": "app --side=50"}, {"run.command": "app --side=100"}, "weak"),
    (input_file(1000, 1), input_file(8100, 2), "weak"),
])
def test_a_time_that_does_not_shrink_is_ideal_only_if_the_input_grows(on_1, on_8, kind):
    result = study(write("one", 1, {"solve": 4}, terms=on_1),
                   write("eight", 8, {"solve": 4}, terms=on_8))
    assert result["kind"] == kind
    assert column(result, "speed_up") == [1, 8 if kind == "weak" else 1]
    assert result["headline"].startswith("If all runs solved one problem") == (kind == "strong")


@pytest.mark.parametrize("terms", [
    lambda size: {"run.command": f"./app {size}"},
    lambda size: {"run.command": "./app mesh", **input_file(100, size)},
    lambda size: {"run.experiment": f"size {size}"},
], ids=["arguments", "files", "experiments"])
def test_different_inputs_are_not_repeats(terms):
    runs = [write(f"{size}-on-{p}", p, {"solve": size / p}, terms=terms(size))
            for size, p in [(1, 1), (1, 2), (8, 1), (8, 2), (8, 4)]]
    result = study(*runs)
    assert [times["mean"] for times in column(result, "elapsed_s")] == [8, 4, 2]
    [warning] = result["warnings"]
    assert "left out" in warning and warning.endswith(": 1-on-1, 1-on-2.")
    assert [times["mean"] for times in column(study(*runs, "--pool"), "elapsed_s")] == [
        4.5, 2.25, 2]


def test_runs_whose_arguments_all_differ_are_repeats_only_if_their_times_agree():
    def runs(second_s):
        return [write(name, ranks, {"solve": seconds}, terms={"run.command": f"app -o {name}"})
                for name, ranks, seconds in [("a", 1, 8), ("b", 1, second_s), ("c", 2, 4)]]

    result = study(*runs(8.2))
    assert column(result, "runs") == [["a", "b"], ["c"]] and "differ" in result["warnings"][0]
    error = perigee("scaling", *runs(16), status=1).stderr
    assert "'app -o a' in a, and 'app -o b' in b" in error and "--pool" in error


def test_the_fit_and_its_error_are_numpys():
    sizes = numpy.array([1, 2, 3, 4, 6, 8])
    times = (2 + 12 / sizes) * numpy.random.default_rng(1).normal(1, 0.02, 6)
    model = study(*series(lambda p: {"solve": times[sizes == p][0]}, sizes.tolist()))["model"]
    design = numpy.array([sizes**term["power"] * numpy.log2(sizes)**term["log2"] / times
                          for term in model["terms"]]).T

    def fit(rows):
        return numpy.linalg.lstsq(rows, numpy.ones(len(rows)), rcond=None)[0]

    misses = [design[i] @ fit(numpy.delete(design, i, 0)) - 1 for i in range(6)]
    assert [term["power"] for term in model["terms"]] == [0, -1]
    assert [term["coefficient_s"] for term in model["terms"]] == approx(fit(design))
    assert model["error"] == approx(numpy.sqrt(numpy.mean(numpy.square(misses))), rel=1e-5)


@pytest.mark.parametrize("count, most_terms", [(2, 1), (3, 2), (4, 2), (5, 3)])
def test_no_model_is_too_rich_or_negative(count, most_terms):
    random = numpy.random.default_rng(count)

    def regions(p):
        return {"falls": 20 - p, "plunges": 9 / p**3, "rich": sum(amdahl(p).values()),
                **{f"noise {i}": random.uniform(0, 1) for i in range(50)}}

    result = study(*series(regions, SIZES[:count]), "--predict", "1000000")
    models = [row["model"] for row in result["regions"]]
    assert max(len(model["terms"]) for model in models) == most_terms
    assert min(term["coefficient_s"] for model in models for term in model["terms"]) >= 0
    assert min(model["predicted_s"] for model in models) >= 0


def test_repeats_are_averaged_and_count_as_one_size():
    runs = [write(name, ranks, {"solve": seconds})
            for name, ranks, seconds in [("a", 1, 7), ("c", 2, 5), ("b", 1, 9)]]
    result = study(*runs, "./a")
    assert column(result, "runs") == [["a", "b"], ["c"]]
    assert column(result, "elapsed_s")[0] == dict(mean=8, min=7, max=9)
    assert column(result, "speed_up") == [1, 1.6] and result["region"]["solve"]["time_s"] == [8, 5]
    assert result["warnings"] == ["./a is left out: it is the same run as a."]
    assert "1 8.00 s 1.00 1 100.0% 2 7.00 s 9.00 s" in text(*runs)


def write_hybrid(ranks, threads):
    """A rank spends 1 s alone, and 1 s in MPI; all threads share 16 s. One more thread idles."""
    loop = 16 / ranks / threads
    for rank in range(ranks):
        profile = Profile(2 + loop, rank, ranks)
        profile.region("loop", kind="openmp", group="OpenMP")
        profile.call(0, "serial", 1)
        profile.call(0, "MPI_Barrier", 1)
        for thread in range(threads):
            root = profile.thread(2 + loop) if thread else 0
            profile.call(profile.call(root, "loop", loop), "kernel", loop)
        profile.thread(2 + loop)
        profile.write(f"{ranks}x{threads}")
    return f"{ranks}x{threads}"


def test_hybrid_runs_are_sized_by_the_threads_of_their_teams():
    result = study(*(write_hybrid(*layout) for layout in [(1, 1), (2, 2), (1, 4), (2, 4)]))
    assert column(result, "label") == ["1x1", "1x4", "2x2", "2x4"] and result["unit"] == "thread"
    assert column(result, "workers") == [1, 4, 4, 8]
    assert result["factor"]["parallel"] == approx([17 / 18, 17 / 24, 18 / 24, 18 / 32])
    assert result["factor"]["mpi"] == approx([17 / 18, 5 / 6, 5 / 6, 3 / 4])
    assert result["factor"]["openmp"] == approx([1, 17 / 20, 18 / 20, 18 / 24])
    assert result["factor"]["computation"] == approx([1, 1, 17 / 18, 17 / 18])
    assert result["region"]["kernel"]["time_s"] == [16, 4, 4, 2]
    assert result["region"]["serial"]["time_s"] == [1] * 4
    assert result["model"]["formula"] == "2 + 16/p"


def test_other_threads_give_the_size_only_where_nothing_else_varies():
    for threads in 1, 4:
        profile = Profile(8 / threads)
        for thread in range(threads):
            profile.call(profile.thread(8 / threads) if thread else 0, "work", 8 / threads)
        profile.write(f"t{threads}")
    result = study("t1", "t4")
    assert column(result, "speed_up") == [1, 4] and result["factor"]["parallel"] == [1, None]
    assert result["region"]["work"]["time_s"] == [8, 2]
    by_ranks = study("t4", write("p2", 2, {"work": 1}))
    assert column(by_ranks, "workers") == [1, 2]
    assert {name: (row["time_s"], row["other_threads"])
            for name, row in by_ranks["region"].items()} == {
        "work": ([2, 1], False), "work (other threads)": ([2, 0], True)}


def test_failed_partial_and_foreign_runs_are_flagged():
    write("one", 1, {"solve": 8}, terms={"application.name": "heat"})
    write("two", 2, {"solve": 4}, terms={"application.name": "wave"})
    write("crashed", 4, {"start": 1}, ending="signal", code=11, mpi="running")
    write("torn", 3, {"solve": 1})
    Path("torn/rank-000001.prof.gz").unlink()
    runs = "one", "two", "crashed", "torn"
    result = study(*runs)
    assert column(result, "ranks") == [1, 2]
    crashed, torn, programs = result["warnings"]
    assert crashed.startswith("crashed is left out: it did not complete")
    assert torn.startswith("torn is left out")
    assert programs == "The runs are of different programs: heat in one, wave in two."
    assert study(*runs, "--focus", "solve")["warnings"] == result["warnings"]
    assert f"Warning: {programs}" in text(*runs)
    assert programs in perigee("scaling", *runs, "-o", "study.txt").stderr


def test_errors():
    write("a", 2, {"solve": 1})
    write("b", 2, {"solve": 2})
    write("crashed", 1, {"solve": 1}, ending="signal", code=11, mpi="running")
    for arguments, status, message in [
            ("a", 1, "at least two sizes, and the only size here is 2 ranks"),
            ("a b", 1, "at least two sizes"), ("a crashed", 1, "crashed is left out"),
            ("crashed", 1, "none of these runs"), ("a absent", 1, "absent"),
            ("a b --focus nowhere", 1, "nowhere"), ("", 2, "RUN"),
            ("a b --predict 0", 2, "--predict takes"), ("a b --kind fair", 2, "fair")]:
        result = perigee("scaling", *arguments.split(), "-o", "out", status=status)
        assert message in result.stderr and not Path("out").exists()


def test_a_real_study(compiled):
    require(OPEN_MPI.preload.exists(), "a build for Open MPI")
    heat = compiled(ROOT / "examples/heat.c", *link_flags(), "-lm", compiler=OPEN_MPI.cc)
    for ranks in 1, 2:
        OPEN_MPI.profile(ranks, heat, output=f"p{ranks}")
    whole, steps = study("p1", "p2"), study("p1", "p2", "--focus", "step")
    assert "MPI_Init" not in whole["region"] and "set up" in whole["region"]
    assert steps["application"] == "heat" and not steps["warnings"]
    assert "set up" not in steps["region"]
    for i, elapsed in enumerate(column(steps, "elapsed_s")):
        assert sum(times[i] for times in steps["part"].values()) == approx(elapsed["mean"])
        assert 0 < steps["region"]["diffuse"]["time_s"][i] < elapsed["mean"]


def test_the_page():
    runs = series(lambda p: {**amdahl(p), HOSTILE: 0}, SIZES[:-1])
    runs.append(write("p16", 16, {**amdahl(16), HOSTILE: 2}))
    perigee("scaling", *runs, "--predict", "64", "--format", "html", "-o", "page.html")
    browser = Browser()
    try:
        browser.open("page.html")
        assert "strong scaling (a guess)" in browser.texts("header .badge")
        assert re.search("Predicted, not measured: .* on 64 ranks", browser.text())
        assert browser.rows()[0] == ["global efficiency", "1.00", "0.92", "0.77", "0.57", "0.21"]
        assert browser.texts(".factors tr:first-child td.bad") == ["0.77", "0.57", "0.21"]
        assert browser.chart()["measured"][-1] == dict(x=16, y=3.4)
        browser.show("breakdown")
        assert browser.chart()["communication"][-1] == approx(0.2)
        browser.choose("Show", "Seconds of all ranks")
        assert browser.chart(1)["solve"] == [16] * 5
        browser.show("regions")
        assert browser.rows()[0][0] == f"{HOSTILE}stops scaling at 16"
        browser.one("td button", "solve").click()
        assert browser.chart()["predicted"][-1] == dict(x=64, y=0.25)
        assert browser.complaints() == []
    finally:
        browser.driver.quit()


@pytest.mark.parametrize("delay_s", [0, 4])
def test_a_study_says_when_ranks_had_to_wait_for_a_cpu(delay_s):
    for ranks in 1, 2:
        for rank in range(ranks):
            profile = Profile(10, rank, ranks, {"resource.rank[].cpus_allowed": str(rank)},
                              mpi_delay_us=delay_s * 10**6 * (ranks - 1))
            profile.call(0, "MPI_Barrier", 0.01)
            profile.add("usage", dict(thread=0, known=1, cpu_us=5 * 10**6, delay_us=0))
            profile.write(f"n{ranks}")
    assert ("had to wait for a CPU" in perigee("scaling", "n1", "n2").stdout) == bool(delay_s)
