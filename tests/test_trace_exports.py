"""`perigee export --format otf2` and `--format perfetto`, on real traces."""
import os
import pty
import re
import resource
import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest

from support import (BUILD, OPEN_MPI, PERIGEE, PROGRAMS, Run, execute, link_flags, messages,
                     perigee, require)
from trace_export_support import Otf2, Perfetto, needs_otf2

ODD_NAME = 'région <"&\\x1b\\xff\\x0a>'
WORK = "sde:::app::work"
# From, to, tag and bytes, in world ranks.
MESSAGES = [(0, 1, 1, 10), (1, 2, 1, 11), (1, 2, 3, 40), (2, 0, 1, 12), (2, 0, 2, 20)]
FORMATS = pytest.mark.parametrize("name", ["otf2", "perfetto"])


@pytest.fixture(scope="module")
def program(compiled):
    return compiled("exports/traffic.c", *link_flags(mpi=True), compiler=OPEN_MPI.cc)


def record(*command, run="run", **settings):
    execute(*command, env={"PERIGEE_OUTPUT": run, "PERIGEE_TRACE": "on", **settings})
    return run


@pytest.fixture(scope="module")
def everything(program, tmp_path_factory):
    return record(*OPEN_MPI.launch(3), program, "everything",
                  run=tmp_path_factory.mktemp("traced") / "run")


@pytest.fixture(scope="module")
def long_run(program, tmp_path_factory):
    return record(program, "visits", 1500000, run=tmp_path_factory.mktemp("long") / "run",
                  PERIGEE_THROTTLE="off")


def line_of(text):
    lines = (PROGRAMS / "exports/traffic.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def export(run, name, *prefix, **options):
    if name == "otf2":
        needs_otf2()
    return execute(*prefix, PERIGEE, "export", run, "--format", name, "-o", "out", **options)


# ---- OTF2 ----

def ends_of(records):
    """Location, the peer's location as otf2-print works it out, tag and bytes."""
    pattern = r'<(\d+)>\), Communicator: .* Tag: (\d+), Length: (\d+)'
    return [(each.location, *map(int, re.search(pattern, each.text).groups())) for each in records]


def test_otf2_has_both_ends_of_each_message_on_any_communicator(everything):
    otf2 = Otf2(everything)
    assert messages(otf2.result) == []
    assert sorted(ends_of(otf2.of("MPI_SEND", "MPI_ISEND"))) == MESSAGES
    assert sorted((peer, own, *rest) for own, peer, *rest
                  in ends_of(otf2.of("MPI_RECV", "MPI_IRECV"))) == MESSAGES
    assert len(otf2.defined("INTER_COMM")) == 1
    assert otf2.defined("COMM")[0].startswith('Name: "MPI_COMM_WORLD"')


def test_otf2_ends_each_request_as_it_began(everything):
    lives = {}
    for each in Otf2(everything).records:
        if request := re.search(r"Request: (\d+)", each.text):
            lives.setdefault((each.location, request[1]), []).append(each.kind)
    assert Counter(map(tuple, lives.values())) == {
        ("MPI_IRECV_REQUEST", "MPI_IRECV"): 3, ("MPI_ISEND", "MPI_ISEND_COMPLETE"): 3,
        ("MPI_IRECV_REQUEST", "MPI_REQUEST_CANCELLED"): 3,
        ("NON_BLOCKING_COLLECTIVE_REQUEST", "NON_BLOCKING_COLLECTIVE_COMPLETE"): 3}


def test_otf2_has_the_root_and_bytes_of_collectives(everything):
    otf2 = Otf2(everything)

    def figures(operation):
        ends = sorted(otf2.of("MPI_COLLECTIVE_END", "NON_BLOCKING_COLLECTIVE_COMPLETE"),
                      key=lambda each: each.location)
        return [re.search(r"Root: (\w+).*Sent: (\d+), Received: (\d+)", each.text).groups()
                for each in ends if f"Operation: {operation}," in each.text]

    assert figures("BCAST") == [("0", "0", "30"), ("0", "0", "30"), ("0", "30", "0")]
    assert figures("SCATTER") == [("THIS_GROUP", "0", "0"), ("SELF", "8", "0"), ("1", "0", "8")]
    assert figures("ALLREDUCE") == [("NONE", "16", "16")] * 3
    assert len(otf2.of("MPI_COLLECTIVE_BEGIN")) == len(otf2.of("MPI_COLLECTIVE_END"))
    assert [re.findall(r'"bytes \w+" <\d+>; UINT64; (\d+)', each.text)
            for each in otf2.of("LEAVE")
            if "MPI_Neighbor_alltoall" in each.text] == [["50", "50"]] * 3


def test_otf2_describes_regions_call_sites_and_polls(everything):
    otf2 = Otf2(everything)
    regions = {re.match(r'Name: "(.*?)" <\d+> \(', text)[1]: text
               for text in otf2.defined("REGION")}
    assert "Role: CODE, Paradigm: USER" in regions[ODD_NAME]
    for name, role in dict(Isend="POINT2POINT", Bcast="COLL_ONE2ALL", Iallreduce="COLL_ALL2ALL",
                           Init="FUNCTION").items():
        assert f'Role: {role}, Paradigm: "MPI"' in regions[f"MPI_{name}"]
    tests = [each.text for each in otf2.of("ENTER") if '"MPI_Test"' in each.text]
    assert sum(int(re.search(r'"calls" <\d+>; UINT64; (\d+)', text)[1]) for text in tests) == 1500
    assert len(tests) < 1500
    assert all(f'traffic.c:{line_of("MPI_Test(")}' in text for text in tests)


def test_otf2_knows_where_an_instrumented_function_is(compiled):
    record(compiled("exports/traffic.c", "-finstrument-functions", "-O0", *link_flags(mpi=True),
                    compiler=OPEN_MPI.cc), "gaps")
    [region] = [text for text in Otf2().defined("REGION") if text.startswith('Name: "gaps"')]
    line = int(re.search(r'COMPILER, .*traffic.c" <\d+>, Begin: (\d+)', region)[1])
    assert line - line_of("void gaps(") in (0, 1)


def test_otf2_tells_of_messages_to_another_job(program):
    otf2 = Otf2(record(*OPEN_MPI.launch(1), program, "spawns", program,
                       OMPI_MCA_btl="self,tcp", OMPI_MCA_btl_tcp_if_include="lo"))
    assert "reach into another job" in otf2.result.stderr and not otf2.of("MPI_SEND")
    [leave] = [each.text for each in otf2.of("LEAVE") if '"MPI_Send"' in each.text]
    assert re.search(r'"bytes sent" <\d+>; UINT64; 60', leave)


def test_otf2_counts_its_events_and_spans_them(everything):
    otf2 = Otf2(everything)
    counts = Counter(each.location for each in otf2.records)
    assert [int(re.search(r"Events: (\d+)", text)[1]) for text in otf2.defined("LOCATION")] == [
        counts[rank] for rank in range(3)]
    assert f"Length: {otf2.records[-1].time}," in otf2.defined("CLOCK_PROPERTIES")[0]
    assert f'Name: "{os.uname().nodename}"' in otf2.defined("SYSTEM_TREE_NODE")[1]


def test_otf2_takes_more_threads_than_there_are_descriptors(program):
    record(program, "threads", 400)
    export("run", "otf2", "prlimit", "--nofile=300")
    entered = [each.location for each in Otf2().of("ENTER") if '"work"' in each.text]
    assert len(entered) == len(set(entered)) == 400


def test_otf2_leaves_a_folder_with_files_alone(everything):
    Path("out").mkdir()
    Path("out/traces.otf2").write_text("mine")
    assert "out exists already" in export(everything, "otf2", status=1).stderr
    assert [path.read_text() for path in Path("out").iterdir()] == ["mine"]


def test_the_command_starts_without_otf2_and_the_doctor_finds_it():
    needs_otf2()
    assert not re.search("NEEDED.*(otf2|open-trace)", execute("objdump", "-p", PERIGEE).stdout)
    assert "ok   export of traces as OTF2" in perigee("doctor", status=None).stdout


# ---- Perfetto ----

def test_perfetto_has_an_arrow_from_each_send_to_its_receive(everything):
    trace = Perfetto(everything)
    assert messages(trace.result) == [] and not trace.unended_flows
    found = []
    for send, receive in trace.arrows:
        [sent], [received] = send.arguments["sends"], receive.arguments["receives"]
        assert sent["peer"] == receive.rank and received == {**sent, "peer": send.rank}
        found.append((send.rank, receive.rank, sent["tag"], sent["bytes"]))
    assert sorted(found) == MESSAGES


def test_perfetto_slices_nest_and_have_their_arguments(everything):
    trace = Perfetto(everything)
    assert [*trace.processes.values()] == [f"rank {n} on {os.uname().nodename}" for n in range(3)]
    assert [(each.around, each.category) for each in trace.named("MPI_Isend")] == [
        ([ODD_NAME], "MPI")] * 3
    assert trace.named("MPI_Isend")[0].arguments["site"].endswith(
        f"traffic.c:{line_of('MPI_Isend(')})")
    assert [[each.arguments[key] for key in ("root", "bytes_sent", "bytes_received")]
            for each in trace.named("MPI_Bcast")] == [[2, 0, 30], [2, 0, 30], [2, 30, 0]]
    assert sum(each.arguments["calls"] for each in trace.named("MPI_Test")) == 1500


def test_folded_polls_take_as_long_as_in_the_profile(everything):
    polls = Perfetto(everything).named("MPI_Test")
    profiled = sum(float(row["inclusive_s"]) for row in Run(everything).table()
                   if row["name"] == "MPI_Test")
    assert sum(each.end - each.start for each in polls) / 1e9 == pytest.approx(profiled, rel=0.02)


def test_perfetto_tells_threads_apart(program):
    trace = Perfetto(record(program, "threads", 5))
    assert len(trace.named("work")) == 5
    assert len({each.tid for each in trace.threads.values()}) == len(trace.threads) >= 5


def test_perfetto_goes_to_a_pipe_but_not_to_a_terminal(everything):
    export(everything, "perfetto")
    piped = perigee("export", everything, "--format", "perfetto", text=False, errors=None)
    assert piped.stdout == Path("out").read_bytes()
    ends = pty.openpty()
    result = perigee("export", everything, "--format", "perfetto", stdout=ends[1], status=2)
    for end in ends:
        os.close(end)
    assert "needs -o FILE" in result.stderr


# ---- Both ----

def test_counters_are_read_at_each_enter_and_leave(compiled):
    require('PAPI_SONAME "' in (BUILD / "config.h").read_text(), "PAPI")
    record(compiled("regions/counters.c", *link_flags(), "-lsde", "-Wl,-z,now"), "exact",
           PERIGEE_COUNTERS=WORK)
    records = Otf2().of("METRIC", "ENTER", "LEAVE")
    totals = [(each.text, int(re.search(rf'"{WORK}" <\d+>; UINT64; (\d+)', before.text)[1]))
              for before, each in zip(records, records[1:]) if each.kind != "METRIC"]
    inner = [total for text, total in totals if '"inner"' in text]
    assert [end - start for start, end in zip(inner[::2], inner[1::2])] == [12345] * 3
    assert Perfetto().counters == {WORK: [total for _, total in totals]}


def test_gaps_in_a_trace_are_marked(program):
    record(program, "gaps", PERIGEE_TRACE_REGION="wanted")
    assert [each.text for each in Otf2().of("MEASUREMENT_ON_OFF")] == ["Mode: ON", "Mode: OFF"] * 3
    assert [each.name for each in Perfetto().slices] == ["wanted", "(not traced)"] * 2 + ["wanted"]


def test_flushes_are_shown(program):
    record(program, "visits", 40000, PERIGEE_THROTTLE="off")
    flushes = [(each.time, int(each.text.split()[-1])) for each in Otf2().of("BUFFER_FLUSH")]
    assert flushes and all(start < end for start, end in flushes)
    assert [(each.start, each.end) for each in Perfetto().named("(writing the trace)")] == flushes


def test_a_missing_and_a_cut_trace_are_told_of(everything):
    shutil.copytree(everything, "run")
    first, second, _ = sorted(Path("run").rglob("*.trace"))
    first.unlink()
    os.truncate(second, second.stat().st_size - 1)
    otf2, perfetto = Otf2(), Perfetto()
    for result in otf2.result, perfetto.result:
        assert "rank 0 is missing" in result.stderr and "rank 1 is unfinished" in result.stderr
    assert otf2.defined("LOCATION")[0].startswith('Name: "not traced"')
    assert sorted(ends_of(otf2.of("MPI_SEND", "MPI_ISEND"))) == MESSAGES[1:]
    assert [(send.rank, receive.rank) for send, receive in perfetto.arrows] == [(1, 2)] * 2


@FORMATS
def test_a_run_without_a_trace_is_refused(program, name):
    record(program, "visits", 1, PERIGEE_TRACE="off")
    assert "perigee run --trace records one" in export("run", name, status=1).stderr
    assert os.listdir() == ["run"]


@FORMATS
def test_memory_does_not_grow_with_the_trace(program, long_run, name):
    def peak_kib(run):
        peak = int(export(run, name, "/usr/bin/time", "-f", "%M",
                          env={"ASAN_OPTIONS": "quarantine_size_mb=1"}).stderr.split()[-1])
        size = int(execute("du", "-sk", "out").stdout.split()[0])
        execute("rm", "-r", "out")
        return peak, size

    (least, _), (peak, size) = peak_kib(record(program, "visits", 1)), peak_kib(long_run)
    assert size > 25000 and peak - least < 12000


@FORMATS
@pytest.mark.parametrize("room", [100, 5 << 20], ids=["at-once", "midway"])
def test_a_failure_to_write_leaves_nothing(everything, long_run, name, room):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    result = export(everything if room == 100 else long_run, name, status=1, preexec_fn=limit,
                    env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert re.fullmatch(r"perigee: cannot write out: File (is )?too large\n", result.stderr)
    assert os.listdir() == []


def test_otf2_needs_a_folder():
    assert "needs -o FOLDER" in perigee("export", "--format", "otf2", status=2).stderr
