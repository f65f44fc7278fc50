"""TAU's text profiles and snapshot XML, from profiles whose numbers are known."""
import os
import resource
import sys
from pathlib import Path

import pytest

from export_support import TAU_ROOT, Profile, exported_tau, exported_tau_xml, read_tau, solver
from support import perigee

SOLVER = {
    TAU_ROOT: (1, 3, 60, 1001),
    "step": (2, 4, 299.75, 900),
    "solve": (5, 6, 540.25, 640.25),
    "MPI_Send": (6, 0, 100, 100),
    f"{TAU_ROOT} => step": (2, 4, 299.75, 900),
    f"{TAU_ROOT} => step => solve": (4, 6, 500.25, 600.25),
    f"{TAU_ROOT} => step => solve => MPI_Send": (6, 0, 100, 100),
    f"{TAU_ROOT} => solve": (1, 0, 40, 40),
}

NAMES = {
    "a => b": "a -> b~2", "a -> b": "a -> b", "two\nlines": "two\\x0alines", "\udcff": "\\xff",
    " wide   gaps ": "wide gaps", "x ": "x~2", "x": "x", "   ": "(blank)",
    TAU_ROOT: f"{TAU_ROOT}~2", '"q" 1 2 G"': '"q" 1 2 G"', "<é & ü>": "<é & ü>",
    "f [{a.c} {1,2}-{3,4}]": "f [{a.c} {1,2}-{3,4}]", "g [{a b.c} {1}]": "g [(a b.c} {1}]",
    "v[{": "v[(", "a [@] b": "a (@) b", "é" * 40000: "é" * 1998 + "...",
}


def export(*options, **settings):
    return perigee("export", "run", "--format", "tau", *options, **settings)


def test_flat_rows_paths_and_groups():
    solver().write()
    state = exported_tau()["TIME"][0, 0]
    assert os.listdir("tau") == ["profile.0.0.0"]
    assert state.timers == SOLVER
    assert [state.groups[name] for name in list(SOLVER)[:6]] == [
        "TAU_DEFAULT|TAU_PHASE", "TAU_USER|TAU_PHASE", "linear algebra|hot", "MPI",
        "TAU_CALLPATH|TAU_USER", "TAU_CALLPATH|linear algebra"]


def test_events_and_the_matrix():
    for rank in 0, 1:
        solver(rank, 2).write()
    for (rank, _), state in exported_tau()["TIME"].items():
        assert state.events == {
            "residual": (3, 8, 1, 4, 74), "residual : step -> solve": (2, 3, 1, 2, 10),
            f"Message size sent to node {1 - rank}": (6, 8, 8, 8, 384),
            "Message size sent to all nodes": (6, 8, 8, 8, 384),
            "Message size received from all nodes": (2, 5, 5, 5, 50)}
        assert "not measured" in state.metadata["Perigee: message sizes"]


def test_odd_events_stay_readable_and_out_of_the_matrix():
    profile = Profile()
    profile.event("huge", [1e200])
    profile.event("Message size sent to node 0", [-1])
    profile.add("peers", peer=-3, sends=1, sent=2, receives=0, received=0)
    profile.write()
    assert exported_tau()["TIME"][0, 0].events == {
        "huge": (1, 1e200, 1e200, 1e200, sys.float_info.max),
        "message size sent to node 0": (1, -1, -1, -1, 1),
        "Message size sent to all nodes": (1, 2, 2, 2, 4)}


def test_by_phase_has_a_row_for_each_phase_and_region():
    solver().write()
    expected = {name: row for name, row in SOLVER.items() if name.count("=>") < 2}
    expected.update({"step => solve": (4, 6, 500.25, 600.25), "step => MPI_Send": (6, 0, 100, 100)})
    assert exported_tau("--by-phase")["TIME"][0, 0].timers == expected
    assert exported_tau_xml("--by-phase")[0, 0][-1][1].timers == expected


@pytest.mark.parametrize("options, last", [((), (1, 1, 200, 800)),
                                           (("--by-phase",), (3, 1, 700, 800))])
def test_recursion_counts_once_in_inclusive_time(options, last):
    profile = Profile()
    profile.call(profile.call(profile.call(profile.root, "f", 800), "g", 600), "f", 500, calls=2)
    profile.write()
    timers = exported_tau(*options)["TIME"][0, 0].timers
    assert (timers["f"], timers[f"{TAU_ROOT} => f"]) == ((3, 1, 700, 800), last)


@pytest.mark.parametrize("name, kept", [("f", 300), ("f" * 3000, 19)], ids=["deep", "long"])
def test_a_path_too_long_for_the_readers_loses_no_time(name, kept):
    profile = Profile()
    node = profile.root
    for depth in range(400):
        node = profile.call(node, name, 400 - depth)
    profile.write()
    assert "too long" in export("-o", "tau").stderr
    timers = read_tau()["TIME"][0, 0].timers
    paths = [row for path, row in timers.items() if "=>" in path]
    assert timers[name] == (400, 399, 400, 400)
    assert len(paths) == kept and sum(row[2] for row in paths) == 400


def test_a_region_throttled_on_one_rank_is_marked_on_all():
    for rank in 0, 1:
        profile = Profile(rank, 2)
        profile.call(profile.root, "tiny", 5, calls=100, untimed=90 * rank)
        profile.write()
    for state in exported_tau()["TIME"].values():
        assert state.timers[f"{TAU_ROOT} => tiny [THROTTLED]"] == (100, 0, 5, 5)
        assert state.groups["tiny [THROTTLED]"] == "TAU_USER|TAU_DISABLE"


def test_hostile_names_stay_apart():
    profile = Profile()
    for calls, name in enumerate(NAMES, 1):
        profile.call(profile.root, name, 1, group='My "own" Group =>\n', calls=calls)
        profile.event(name, [calls])
    profile.write()
    for state in exported_tau()["TIME"][0, 0], exported_tau_xml()[0, 0][-1][1]:
        assert [state.timers[form][0] for form in NAMES.values()] == [*range(1, len(NAMES) + 1)]
        assert [row[1] for row in state.events.values()] == [*range(1, len(NAMES) + 1)]
        assert state.groups["x"] == "My 'own'_Group ->\\x0a"


def test_each_counter_has_a_folder_with_every_thread():
    profile = Profile()
    work = profile.call(profile.root, "work", 10)
    profile.call(profile.thread(500), "help", 20)
    profile.count("perf::PAGE-FAULTS", {profile.root: 70, work: 30}, estimated=1)
    profile.count("perf/:PAGE-FAULTS", {profile.root: 2**53})
    profile.count("never counted", {})
    profile.write()
    assert "perf::PAGE-FAULTS was not measured on every thread" in export("-o", "tau").stderr
    assert sorted(os.listdir("tau")) == [
        "MULTI__TIME", "MULTI__perf__PAGE-FAULTS", "MULTI__perf__PAGE-FAULTS~2"]
    faults = read_tau()["perf::PAGE-FAULTS"]
    assert (faults[0, 0].timers[TAU_ROOT], faults[0, 0].timers["work"]) == (
        (1, 1, 40, 70), (1, 0, 30, 30))
    assert [faults[0, thread].metadata["Perigee: perf::PAGE-FAULTS"] for thread in (0, 1)] == [
        "estimated", "not measured"]
    assert exported_tau_xml()[0, 0][0][1].timers[TAU_ROOT] == (
        1, 1, 990, 1000, 40, 70, 2**53, 2**53)


def test_missing_ranks_leave_no_gap():
    for rank in 1, 3:
        solver(rank, 4).write()
    said = export("-o", "tau").stderr
    assert "not measured (2)" in said and "partial: 2 of 4" in said
    states = read_tau()["TIME"]
    assert states[1, 0].timers == states[3, 0].timers == SOLVER
    for state in states[0, 0], states[2, 0], exported_tau_xml()[2, 0][-1][1]:
        assert state.timers == {TAU_ROOT: (0, 0, 0, 0)}
        assert state.metadata["Perigee: this rank"] == "not measured"


def test_the_header_has_the_record():
    for rank in 0, 1:
        profile = Profile(rank, 2, host=f"n{rank}")
        profile.add("terms", key="custom.note", value="é # <a>\n&", type="text", origin="user")
        profile.write()
    first, second = (state.metadata for _, state in sorted(exported_tau()["TIME"].items()))
    assert (first["note"], first["Hostname"], second["Hostname"]) == ("é # <a>\n&", "n0", "n1")
    assert "note" not in second


def test_xml_has_each_snapshot_and_the_end():
    solver().write()
    (name, half), (last, final) = exported_tau_xml()[0, 0]
    assert (name, last) == ("half <way>", "final")
    assert (half.timestamp, final.timestamp) == (10**15 + 500, 10**15 + 1000)
    assert half.timers == {
        TAU_ROOT: (1, 1, 50, 500), "step": (1, 2, 150, 450), "solve": (2, 0, 300, 300),
        f"{TAU_ROOT} => step": (1, 2, 150, 450), f"{TAU_ROOT} => step => solve": (2, 0, 300, 300)}
    assert half.events == {"residual": (1, 1, 1, 1, 1), "residual : step => solve": (1, 1, 1, 1, 1)}
    assert final.timers == SOLVER and final.events["residual"] == (3, 8, 1, 4, 74)


def test_xml_has_statistics_over_the_threads():
    for rank, us in enumerate([10, 70, 0, 0]):
        profile = Profile(rank, 4)
        if us:
            profile.call(profile.root, "work", us)
        profile.write()
    states = exported_tau_xml()
    assert {key: states[key][0][1].timers["work"][3] for key in states if isinstance(key, str)} == (
        pytest.approx(dict(total=80, mean_all=20, mean_no_null=40, stddev_all=850**0.5,
                           stddev_no_null=30, min_no_null=10, max_no_null=70)))


@pytest.mark.parametrize("second, totals", [(solver(1, 2), [1000, 2002]), (Profile(1, 2), [2001])])
def test_snapshots_have_statistics_only_if_all_ranks_took_them(second, totals):
    solver(0, 2).write()
    second.write()
    assert [state.timers[TAU_ROOT][3] for _, state in exported_tau_xml()["total"]] == totals


@pytest.mark.parametrize("name", ["tau", "tau/", "link", "tau/."])
def test_an_empty_folder_is_filled_in_place(name):
    solver().write()
    os.mkdir("tau")
    os.symlink("tau", "link")
    inode = os.stat("tau").st_ino
    export("-o", name)
    assert os.listdir("tau") == ["profile.0.0.0"] and os.stat("tau").st_ino == inode


@pytest.mark.parametrize("there", ["tau", "tau/profile.7.0.0"])
def test_what_is_there_is_left_alone(there):
    solver().write()
    Path(there).parent.mkdir(exist_ok=True)
    Path(there).write_text("mine")
    before = sorted(Path().rglob("*"))
    assert "tau exists already" in export("-o", "tau", status=1).stderr
    assert sorted(Path().rglob("*")) == before and Path(there).read_text() == "mine"


@pytest.mark.parametrize("was_there", [False, True])
def test_a_failure_halfway_leaves_nothing(was_there):
    for rank in 0, 1:
        profile = Profile(rank, 2)
        for number in range(500 * rank):
            profile.call(profile.root, f"region {number}", 1)
        profile.write()
    if was_there:
        os.mkdir("tau")
    before = sorted(Path().rglob("*"))
    result = export("-o", "tau", status=1,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000)))
    assert "cannot write tau/profile.1.0.0: File too large" in result.stderr
    assert sorted(Path().rglob("*")) == before


@pytest.mark.parametrize("options, status, said", [
    ([], 2, "needs -o FOLDER"), (["-o", "no/tau"], 1, "cannot write no/tau: No such file"),
    (["-o", "tau", "--table", "events"], 2, "--table is for csv and json"),
    (["-o", "tau", "--rank", "0"], 2, "--rank is for folded")])
def test_refusals(options, status, said):
    solver().write()
    assert said in export(*options, status=status).stderr
    assert os.listdir() == ["run"]
