"""perigee compare. The gate's error rates are in unit/compare.c."""
import json
import random
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy
import pytest
from scipy import special, stats

from browser import Browser
from support import execute, perigee, require
from synthetic import Profile

HOSTILE = "</script><img src=x onerror=console.error(1)> a|b \\| `c` **d** @e [f](g)"
GATE = ("--fail-above", "5%")


def escaped(field):
    return field.replace("\\", "\\x5c")


def write_run(name, times, terms=None, **process):
    """`times` has the own seconds of each path, as "a/b"; parents come first."""
    times = {path: round(time, 9) for path, time in times.items()}
    terms = {key: escaped(value) for key, value in (terms or {}).items()}
    profile, nodes = Profile(sum(times.values()), terms=terms, **process), {}
    for path in times:
        parent, _, region = ("", "", path) if path == HOSTILE else path.rpartition("/")
        below = sum(time for other, time in times.items() if f"{other}/".startswith(f"{path}/"))
        nodes[path] = profile.call(nodes.get(parent, 0), escaped(region), below)
    profile.write(name)
    return name


def repeats(name, times, runs=5, noise=0.01, **options):
    chance = random.Random(name)
    return [write_run(f"{name}{i}", {path: time * chance.lognormvariate(0, noise)
                                     for path, time in times.items()}, **options)
            for i in range(runs)]


def compare(base, new, *options, status=0):
    result = json.loads(perigee("compare", *base, "--to", *new, "--format", "json", *options,
                                status=status).stdout)
    result["named"] = {region["name"]: region for region in result["regions"]}
    result["failing"] = {region["name"] for region in result["regions"] if region["fails"]}
    return result


def text(*arguments, status=0):
    result = perigee("compare", *arguments, status=status)
    return " ".join((result.stdout + result.stderr).split())


def test_one_slower_region_of_a_hundred_is_named():
    times = {f"r{i}": 1 / (i + 1) for i in range(100)}
    base = repeats("a", times, noise=0.02)
    assert not compare(base, repeats("b", times, noise=0.02), *GATE)["gate"]["failed"]
    new = repeats("c", {**times, "r70": times["r70"] * 1.1, "r3": 0.2}, noise=0.02)
    result = compare(base, new, *GATE, status=3)
    assert result["failing"] == {"r70"} and result["named"]["r3"]["verdict"] == "faster"
    assert re.search(r"Failed: 1 region .* Slower .* r70 .* fails Faster .* r3 ",
                     text(*base, "--to", *new, *GATE, status=3))
    assert compare(base, new)["gate"] is None
    assert not compare(base, new, "--fail-above", "0.2")["failing"]


@pytest.mark.parametrize("spread, prior", [(0, "capped"), (0.8, "estimated")])
def test_p_values_are_scipys(spread, prior):
    chance = numpy.random.default_rng(1)
    logs = chance.normal(size=(9, 40)) * 0.02 * numpy.exp(spread * chance.normal(size=40))
    logs[4:] += numpy.linspace(0, 0.15, 40)
    runs = [write_run(f"run{i}", {f"r{j}": time for j, time in enumerate(numpy.exp(row))})
            for i, row in enumerate(logs)]
    result = compare(runs[:4], runs[4:])
    whole = numpy.log(numpy.exp(logs).sum(axis=1))
    assert result["whole"]["p"] == pytest.approx(stats.ttest_ind(whole[:4], whole[4:])[1], 1e-4)

    variances = (4 * logs[:4].var(axis=0) + 5 * logs[4:].var(axis=0)) / 7
    error = numpy.sqrt(special.polygamma(1, 3.5))
    is_typical = variances <= numpy.sort(variances)[20] * numpy.exp(3 * error)
    assert is_typical.all() == (prior == "capped")
    excess = numpy.log(variances[is_typical]).var(ddof=1) - error**2
    shared = max(d for d in range(1, 8) if special.polygamma(1, d / 2) >= excess)
    assert (shared == 7) == (prior == "capped")
    typical = stats.gmean(variances[is_typical]) * 7 / shared * numpy.exp(
        special.digamma(shared / 2) - special.digamma(3.5))
    shared = shared * is_typical
    moderated = (7 * variances + shared * typical) / (7 + shared)
    t = (logs[4:].mean(axis=0) - logs[:4].mean(axis=0)) / numpy.sqrt(moderated * (1 / 4 + 1 / 5))
    p = 2 * stats.t.sf(abs(t), 7 + shared)
    order = p.argsort()
    holm = numpy.maximum.accumulate(p[order] * numpy.arange(40, 0, -1))
    regions = [result["named"][f"r{j}"] for j in order]
    assert [region["p"] for region in regions] == pytest.approx(p[order], 1e-4)
    assert [region["p_adjusted"] for region in regions] == pytest.approx(
        numpy.minimum(holm / 0.8, 1), 1e-4)


def test_with_one_run_a_side_the_noise_is_unknown():
    write_run("a", {"big": 10, "small": 0.1})
    write_run("b", {"big": 10, "small": 0.2})
    write_run("c", {"big": 11, "small": 0.1})
    assert "one run a side, the noise is unknown" in text("a", "--to", "b", *GATE)
    result = compare("a", "c", *GATE, status=3)
    assert result["failing"] == {"big"} and not result["noise_known"]
    assert result["named"]["big"]["p"] is None
    assert result["named"]["big"]["change"] == pytest.approx(0.1)


def test_a_gate_that_passes_in_noise_says_so():
    for name, time in zip("abcd", (1, 2, 1.5, 3)):
        write_run(name, {"x": time})
    assert re.search("may be noise. Passed: .* too few or too noisy .* Unclear: .* x .* [+]50.0%",
                     text("a", "b", "--to", "c", "d", *GATE))


BEFORE = {"MPI_Init": 1, "solve": 6, "solve/MPI_Wait": 1, "MPI_Barrier": 1, "tiny": 0.001}


@pytest.mark.parametrize("changes, options, failing", [
    ({"tiny": 0.003}, [], set()),
    ({"tiny": 0.003}, ["--ignore-below", "0"], {"tiny"}),
    ({"solve/MPI_Wait": 0.5, "MPI_Barrier": 1.5}, [], set()),
    ({"solve": 5, "MPI_Barrier": 2}, [], set()),
    ({"MPI_Barrier": 2}, [], {"(all MPI and waiting)"}),
    ({"solve": 3, "solve/marked": 3}, [], set()),
    ({"solve/extra": 1}, [], {"solve"}),
    ({"MPI_Barrier": 2}, ["--focus", "solve"], set()),
])
def test_what_fails_the_gate(changes, options, failing):
    result = compare(repeats("a", BEFORE), repeats("b", {**BEFORE, **changes}), *GATE, *options,
                     status=3 if failing else 0)
    assert result["failing"] == failing


FOUR = {"read": 1, "assemble": 2, "solve": 4, "write": 1}
BUILD = {"executable.build_id": "aa"}


def scaled(times, factor):
    return {path: time * factor for path, time in times.items()}


def test_a_moment_in_no_region_does_not_fail_the_gate():
    def runs(name, outside_s):
        for i in range(5):
            profile = Profile(0.2 + outside_s + i * 1e-5)
            profile.call(0, "work", 0.2)
            profile.write(f"{name}{i}")
            yield f"{name}{i}"

    base = list(runs("a", 0.0004))
    outside = compare(base, runs("b", 0.0009), *GATE)["named"]["(in no region)"]
    assert (outside["verdict"], outside["excuse"]) == ("slower", "too small")
    assert compare(base, runs("c", 0.005), *GATE, status=3)["failing"] == {"(in no region)"}


@pytest.mark.parametrize("new_build, fails", [("aa", False), ("bb", True)])
def test_a_small_region_among_many_fails_only_if_the_program_may_have_changed(new_build, fails):
    times = {f"r{i}": 1 for i in range(20)} | {"open": 0.05}
    result = compare(repeats("a", times, terms=BUILD),
                     repeats("b", times | {"open": 0.1}, terms={"executable.build_id": new_build}),
                     *GATE, status=3 * fails)
    assert result["named"]["open"]["excuse"] == (None if fails else "too small")


@pytest.mark.parametrize("times, terms, failing", [
    (scaled(FOUR, 1.09), BUILD, set()),
    (scaled(FOUR, 1.09), {"executable.build_id": "bb"}, {"whole", *FOUR}),
    (scaled(FOUR, 1.09), {**BUILD, "run.environment.OMP_PROC_BIND": "false"}, {"whole", *FOUR}),
    (scaled(FOUR, 1.3), BUILD, {"whole", *FOUR}),
    (scaled({**FOUR, "solve": 4.8}, 1.09), BUILD, {"whole", "solve"}),
    ({**FOUR, "assemble": 2.3, "solve": 4.6}, BUILD, {"whole", "assemble", "solve"}),
    ({**scaled(FOUR, 1.12), "read": 1}, BUILD, {"whole", *FOUR} - {"read"}),
], ids=["drift", "new code", "new setting", "too much", "one besides", "two regions", "three"])
def test_drift_is_told_from_a_regression(times, terms, failing):
    result = compare(repeats("a", FOUR, terms=BUILD), repeats("b", times, terms=terms), *GATE,
                     status=3 if failing else 0)
    assert result["failing"] == failing - {"whole"}
    assert (result["whole"]["verdict"], result["whole"]["fails"]) == ("slower", bool(failing))
    assert ("has probably drifted" in result["gate"]["text"]) == (not failing)


def test_more_calls_are_no_drift():
    def runs(name, steps):
        for i in range(5):
            profile = Profile(4 * steps + i / 10)
            for region in FOUR:
                profile.call(0, region, steps + i / 40, calls=steps)
            profile.write(f"{name}{i}")
            yield f"{name}{i}"

    assert compare(runs("a", 100), runs("b", 109), *GATE, status=3)["failing"] == set(FOUR)


def on_a_busy_machine(name, work_s, delay_s):
    """Five runs that compute for so long, and wait for a CPU besides."""
    for i in range(5):
        seconds = (work_s + delay_s) * (1 + i / 500)
        profile = Profile(seconds, terms={"resource.rank[].cpus_allowed": "0"},
                          mpi_delay_us=round(delay_s * 1e6))
        profile.call(0, "solve", seconds)
        profile.add("usage", dict(thread=0, known=1, cpu_us=round(work_s * 1e6),
                                  delay_us=round(delay_s * 1e6)))
        profile.write(f"{name}{i}")
        yield f"{name}{i}"


@pytest.mark.parametrize("base, new, fails", [
    ((10, 0), (10, 5), False), ((10, 5), (10, 10), False),
    ((10, 5), (12, 6), True), ((10, 0), (12, 5), True)])
def test_waiting_for_a_cpu_is_said_and_is_no_regression(base, new, fails):
    result = compare(on_a_busy_machine("a", *base), on_a_busy_machine("b", *new), *GATE,
                     status=3 * fails)
    assert result["named"]["solve"]["excuse"] == (None if fails else "lacked a CPU")
    assert [caveat["run"][0] for caveat in result["caveats"]
            if "lacked a CPU" in caveat["text"]] == (["a", "b"] if base[1] else ["b"])


@pytest.mark.parametrize("terms, warning", [
    ({"application.name": "wave"}, "is of a different program than the first run: wave, not heat"),
    ({"run.command": "heat 200"}, "was given other arguments than the first run: 200, not 100"),
    ({"run.input[0].checksum": "crc32:2"},
     "read other input files than the first run: in (crc32:2), not in (crc32:1)"),
    ({"run.command": "/another/build/heat 100"}, None),
])
def test_sides_that_are_not_alike_are_said_to_differ(terms, warning):
    usual = {"application.name": "heat", "run.command": "./heat 100",
             "run.input[0].path": "/job/in", "run.input[0].checksum": "crc32:1"}
    base, new = repeats("a", FOUR, 2, terms=usual), repeats("b", FOUR, 2, terms=usual | terms)
    assert compare(base, new)["caveats"] == ([dict(run="b0", text=warning)] if warning else [])
    assert (f"Warning: b0 {warning}." in text(*base, "--to", *new)) == bool(warning)


def test_marking_the_part_that_one_rank_does_slows_nothing():
    for rank, marked in enumerate([{"step": 0, "step/write": 4}, {"step": 4}]):
        write_run("a", {"step": 4}, rank=rank, ranks=2)
        write_run("b", marked, rank=rank, ranks=2)
    assert compare("a", "b", *GATE)["named"]["step"]["change"] == 0


def test_starting_mpi_does_not_count():
    for name, start in ("a", 1), ("b", 4):
        write_run(name, {"MPI_Init": start, "solve": 2}, mpi_from=start * 10**9)
    result = compare("a", "b", *GATE)
    assert result["whole"]["change"] == pytest.approx(0)
    assert result["named"]["MPI_Init"]["verdict"] == "not judged"


def test_added_removed_and_moved_regions():
    write_run("a", {"x": 1, "x/halo": 2, "y": 1, "y/old": 3})
    write_run("b", {"x": 1, "y": 1, "y/halo": 2, "y/renamed": 3})
    report = text("a", "--to", "b", *GATE)
    assert "Added: renamed (3.00 s), under y" in report
    assert "Removed: old (3.00 s), under y" in report
    assert "Moved: halo, from x to y" in report and report.count("Moved") == 1


def test_what_differs_in_the_records():
    def terms(revision, flags, checksum, libraries):
        return {"application.vcs.revision": revision, "build.compiler[0].flags": "-g",
                "build.compiler[1].flags": flags, "run.input[0].path": f"/{revision}/in.lj",
                "run.input[0].checksum": checksum, "system.cpu.model": "same",
                **{f"run.library[{i}].path": path for i, path in enumerate(libraries)}}
    old = terms("aaa", "-O3", "crc32:1", ["/l/libblas.so.3", "/l/libm.so.6"])
    new = terms("bbb", "-O0", "crc32:2", ["/l/libz.so.1", "/l/libblas.so.4", "/l/libm.so.6"])
    for i, name in enumerate("abcd"):
        write_run(name, {"x": 1 + i / 100}, {**(old if i < 2 else new), "custom.ticket": name},
                  host=f"n{i // 2}", start_ns=10**18 + i * 10**10)
    found = {row["term"]: (row["base"], row["new"]) for row in compare("ab", "cd")["differences"]}
    for derived in "application.version", "system.machine":
        found.pop(derived, None)
    assert found == {
        "application.vcs.revision": (["aaa"], ["bbb"]),
        "build.compiler[].flags": (["-O3"], ["-O0"]),
        "run.input[in.lj]": (["crc32:1"], ["crc32:2"]),
        "run.library[libblas]": (["/l/libblas.so.3"], ["/l/libblas.so.4"]),
        "run.library[libz]": ([], ["/l/libz.so.1"]),
        "resource.node[].name": (["n0"], ["n1"])}


def test_repeats_of_a_real_program_have_the_same_record():
    for name in "ab":
        perigee("run", "-o", name, "--", "sleep", "0.01")
    assert {row["term"] for row in compare("a", "b")["differences"]} <= {"system.cpu.mhz"}


@pytest.mark.parametrize("ranks, process, reason", [
    (2, dict(code=1), "b did not complete (failed)"),
    (1, dict(ranks=2), "b has profiles of only 1 of its 2 ranks"),
    (3, {}, "b has another number of ranks than the first run (3, not 2)"),
])
def test_the_gate_refuses_what_it_cannot_judge(ranks, process, reason):
    for rank in range(2):
        write_run("a", {"x": 1}, rank=rank, ranks=2)
    for rank in range(ranks):
        write_run("b", {"x": 0.5}, **{"rank": rank, "ranks": ranks, **process})
    assert f"Warning: {reason}" in text("a", "--to", "b")
    assert "cannot judge these runs: b " in text("a", "--to", "b", *GATE, status=1)


def test_the_command_line():
    a, b, c = (write_run(name, {"x": ord(name)}) for name in "abc")
    for words in ([b, "--top", "1", a, f"--to={c}"], ["--top=1", b, a, "--to", c]):
        result = json.loads(perigee("compare", *words, "--format=json").stdout)
        assert (result["base"], result["new"]) == ([b, a], [c])
    for words in ([a, b], ["--to", a, b], [a, "--to"], [a, "--to", b, "--fail-above", "5"],
                  [a, "--to", b, "--fail-above", "NaN%"]):
        assert "--help" in text(*words, status=2)
    assert "same run" in text(a, a, "--to", b, status=1)
    assert "absent" in text(a, "--to", "absent", "-o", "out", status=1)
    assert not Path("out").exists()


def test_a_record_alone_gives_the_whole_time():
    perigee("run", "-o", "a", "--", "sleep", "0.01")
    Path("b").mkdir()
    shutil.copy("a/run.xml", "b")
    result = compare("a", "b")
    assert result["regions"] == [] and result["whole"]["new"]["mean_s"] >= 0.01
    assert "is a record alone" in result["caveats"][0]["text"]
    assert "its regions were not measured" in text("b", "--to", "a")


def hostile_runs():
    return (*repeats("a", {HOSTILE: 1, "x": 2, "x/old": 1}, terms={"custom.note": "plain"}), "--to",
            *repeats("b", {HOSTILE: 2, "x": 2, "x/new": 1}, terms={"custom.note": HOSTILE}), *GATE)


def test_names_stay_text_in_markdown():
    require(shutil.which("cmark-gfm"), "cmark-gfm")
    perigee("compare", *hostile_runs(), "--format", "markdown", "-o", "out.md", status=3)
    html = execute("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "out.md").stdout
    page = ElementTree.fromstring(f"<body>{html}</body>")
    assert "".join(page.itertext()).count(HOSTILE) == 2
    assert {each.tag for each in page.iter()} == set(
        "body h3 h4 p ul li code strong table thead tbody tr th td".split())
    cells = ["".join(cell.itertext()) for cell in page.iter("td")]
    assert len(cells) == 7 and cells[0] == HOSTILE and cells[6] == "fails"


def test_the_page():
    perigee("compare", *hostile_runs(), "--format", "html", "-o", "page.html", status=3)
    browser = Browser()
    try:
        browser.open("page.html")
        assert "Failed: the whole run and 1 region" in browser.text()
        assert browser.rows()[0][:2] == [HOSTILE, "slowerfails"]
        assert browser.chart()["New"] == pytest.approx([0] * 5 + [2] * 5, 0.05)
        browser.one("td button", "(the whole run)").click()
        assert browser.chart()["Base"] == pytest.approx([4] * 5 + [0] * 5, 0.05)
        browser.show("regions")
        assert {row[0] for row in browser.rows()} == {HOSTILE, "x", "old", "new", "(in no region)"}
        browser.show("structure")
        assert sorted(row[:2] for row in browser.rows()) == [["new", "added"], ["old", "removed"]]
        browser.show("records")
        assert browser.rows() == [["custom.note", "plain", HOSTILE]]
        assert browser.complaints() == []
    finally:
        browser.driver.quit()
