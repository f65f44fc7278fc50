"""Reads traces as lib/format/trace.h describes them, and shares nothing with the reader in C.

Reading also checks the format's promises, so any test that opens a trace checks those too."""
import json
import struct
import zlib
from collections import Counter, defaultdict, namedtuple
from dataclasses import dataclass, field
from pathlib import Path

from support import Run, perigee

TRACED = {"PERIGEE_TRACE": "on"}

HEADER = struct.Struct("<16sIIQQqq")
BLOCK = struct.Struct("<IHHIII")
MARK = struct.Struct("<QQ")
BLOCK_EVENTS, BLOCK_DEFINITIONS, BLOCK_MARK = 1, 2, 3
ENDINGS = ["unended", "whole", "over budget"]
TAGS = ["leave", "enter", "call", "other"]
RECORDS = ["on", "open", "off", "again", "flush", "polls", "counters"]
FIRST_OPERATION = 16
OPERATIONS = ["send", "post", "receive", "probe", "collective", "transfer", "complete", "cancel",
              "forget", "epoch"]
EPOCH_STEPS = ["post", "start", "complete", "wait", "shared lock", "exclusive lock", "unlock",
               "access"]
PURPOSES = ["communicator", "window", "file"]
FIELDS = ["communicator", "peer", "tag", "request", "sent", "received", "omitted"]
DEFINITIONS = ["group", "members", "communicator", "clock offset", "purpose", "neighbor"]
PEER_NONE, PEER_ANY, PEER_OUTSIDE = -1, -2, -3

# `call` is the Visit that did it. `remote` is None but for an intercommunicator.
Operation = namedtuple("Operation", ["kind", "call", *FIELDS])
Communicator = namedtuple("Communicator", "identity group remote")
Span = namedtuple("Span", "start end")
Call = namedtuple("Call", "name start end")
HoldUp = namedtuple("HoldUp", "late_call waiting_call seconds")
Poll = namedtuple("Poll", "start end path calls ticks")


@dataclass
class Visit:
    """One stay in a region or MPI call. Times are ticks from the start of the process."""
    nodes: tuple  # the numbers of those around it, and its own
    start: int
    end: int = None  # if the trace has its leave
    is_new: bool = True  # not open already when the trace came on, nor going on with a call
    counters: list = field(default_factory=list)  # the thread's totals at its start and end


def numbers_in(data):
    number = shift = 0
    for byte in data:
        number |= (byte & 0x7f) << shift
        shift += 7
        if byte < 0x80:
            yield number
            number = shift = 0
    assert shift == 0, "a number is cut short"


def signed(number):
    return -(number + 1) // 2 if number & 1 else number // 2


class Thread:
    """One stream: `visits`, `operations`, `polls`, `flushes`, and the `spans` when it was on."""

    def __init__(self, data):
        self.visits, self.operations, self.polls, self.flushes, self.spans = [], [], [], [], []
        self.open = []
        self.tick = self.request = 0
        self.counters = self.left = None
        self.is_on = self.is_again = self.is_in_call = False
        numbers = numbers_in(data)
        self.next = numbers.__next__
        for first in numbers:
            tag, rest = TAGS[first & 3], first >> 2
            if tag != "other":
                assert self.is_on, "an event while the trace is off"
                self.tick += rest
                self._leave() if tag == "leave" else self._enter(tag == "call")
            elif rest >= FIRST_OPERATION:
                self._operation(OPERATIONS[rest - FIRST_OPERATION])
            else:
                getattr(self, f"_{RECORDS[rest]}")()

    def _step(self):
        self.tick += self.next()
        return self.tick

    def _path_to(self, node):
        return (*self.open[-1].nodes, node) if self.open else (node,)

    def _enter(self, is_call):
        assert not self.is_in_call, "something inside an MPI call"
        self.open.append(Visit(self._path_to(self.next()), self.tick, is_new=not self.is_again,
                               counters=[self.counters]))
        self.visits.append(self.open[-1])
        self.is_again, self.is_in_call, self.left = False, is_call, None

    def _leave(self):
        assert self.open, "a leave with no enter"
        visit = self.open.pop()
        visit.end = self.tick
        visit.counters.append(self.counters)
        self.left, self.is_in_call = visit if self.is_in_call else None, False

    def _operation(self, kind):
        assert self.left, "an operation that follows no MPI call"
        present = self.next()
        values = {name: self.next() if present >> bit & 1 else 0 for bit, name in enumerate(FIELDS)}
        if values["request"]:
            values["request"] = self.request = self.request + signed(values["request"] - 1)
        values.update(peer=signed(values["peer"]), tag=signed(values["tag"]))
        self.operations.append(Operation(kind, self.left, **values))

    def _on(self):
        assert not self.is_on
        self.is_on = True
        self.spans.append(Span(self._step(), None))

    def _open(self):
        node = self.next()
        self.open.insert(0, Visit((), self.tick, is_new=False, counters=[self.counters]))
        self.visits.append(self.open[0])
        for visit in self.open:
            visit.nodes = (node, *visit.nodes)

    def _off(self):
        assert self.is_on and not self.is_in_call
        self.spans[-1] = Span(self.spans[-1].start, self._step())
        self.is_on, self.open, self.left = False, [], None

    def _again(self):
        self.is_again = True

    def _flush(self):
        self.flushes.append(Span(self._step(), self._step()))

    def _polls(self):
        start, end = self._step(), self._step()
        for _ in range(self.next()):
            node, calls, ticks = self.next(), self.next(), self.next()
            self.polls.append(Poll(start, end, self._path_to(node), calls, ticks))

    def _counters(self):
        gains = [self.next() for _ in range(self.next())]
        self.counters = [a + b for a, b in zip(gains, self.counters or [0] * len(gains))]


class TraceFile:
    """One process's file, up to its last whole block. `threads` are by their numbers."""

    def __init__(self, path):
        data = Path(path).read_bytes()
        magic, version, at, self.id, _, self.monotonic_ns, self.wall_ns = HEADER.unpack_from(data)
        assert (magic.rstrip(b"\0"), version) == (b"PERIGEE TRACE\n", 1)
        self.size, self.marked_tick, self.ending = len(data), 0, "unended"
        streams, definitions = defaultdict(bytearray), bytearray()
        while at + BLOCK.size <= len(data):
            checksum, kind, is_deflated, thread, stored_size, size = BLOCK.unpack_from(data, at)
            end = at + BLOCK.size + stored_size
            if end > len(data):
                break
            assert zlib.crc32(data[at + 4:end]) == checksum and self.ending == "unended"
            block = data[at + BLOCK.size:end]
            block = zlib.decompress(block, -15) if is_deflated else block
            assert len(block) == size
            if kind == BLOCK_MARK:
                self.marked_tick, ending = MARK.unpack(block)
                self.ending = ENDINGS[ending]
            else:
                assert kind in (BLOCK_EVENTS, BLOCK_DEFINITIONS)
                (streams[thread] if kind == BLOCK_EVENTS else definitions).extend(block)
            at = end
        self.is_cut = at != len(data)
        self._define(definitions)
        self.threads = {number: Thread(stream) for number, stream in sorted(streams.items())}
        self.operations = [each for thread in self.threads.values() for each in thread.operations]

    def _define(self, data):
        groups, self.communicators, self.purposes, self.clock_offset = [], [], {}, None
        for kind, *numbers in zip(*[numbers_in(data)] * 4):
            kind, (first, second, third) = DEFINITIONS[kind], map(signed, numbers)
            if kind == "group":
                groups.append(())
            elif kind == "members":
                groups[-1] += tuple(first + i * second for i in range(third))
            elif kind == "communicator":
                self.communicators.append(
                    Communicator(first, groups[second], groups[third] if third >= 0 else None))
            elif kind == "purpose":
                self.purposes[first] = third
            elif kind == "clock offset":
                self.clock_offset = first, second

    def world_rank(self, operation):
        communicator = self.communicators[operation.communicator]
        return (communicator.remote or communicator.group)[operation.peer]

    def open_requests(self):
        """Those begun and not ended. Checks that none is begun or ended twice, or only ended."""
        begun, ended = Counter(), Counter()
        for each in self.operations:
            if each.request:
                (begun if each.kind in ("send", "post", "collective") else ended)[each.request] += 1
        assert {*begun.values(), *ended.values()} <= {1} and ended.keys() <= begun.keys()
        return begun.keys() - ended.keys()


def name_of(region):
    """A piece of code goes by its address, since only the command knows its name."""
    return f"{region['name']}@{region['address']:x}" if region.get("address") else str(
        region["name"])


class Trace(TraceFile):
    """The trace of a run's rank, with the names from its profile."""

    def __init__(self, run="run", rank=0):
        run = Run(getattr(run, "path", run))
        at = [path.name for path in run.profiles()].index(f"rank-{rank:06}.prof.gz")
        [self.process], regions = run.stored("process", at), run.stored("regions", at)
        [path] = run.path.rglob(f"rank-*-{self.process['trace'] & 0xffffffff:08x}.trace")
        super().__init__(path)
        assert self.id == self.process["trace"]
        self.rank, self.path = rank, path
        numbers = [row.get("number", 0) for row in run.stored("threads", at)]
        self.nodes = run.stored("nodes", at)
        self.names = {}
        for node in self.nodes:
            node.update(thread=numbers[node["thread"]], name=name_of(regions[node["region"]]))
            self.names[node["thread"], node.get("number", 0)] = node["name"]

    def seconds(self, ticks):
        return ticks * self.process["ns"] / self.process["ticks"] / 1e9

    def time_of(self, tick):
        """In seconds, on the clock that the processes of a host share."""
        return self.monotonic_ns / 1e9 + self.seconds(tick)

    def calls(self):
        """The first thread's MPI calls, with times as above."""
        return [Call(name, self.time_of(visit.start), self.time_of(visit.end))
                for visit in self.threads[0].visits
                if (name := self.names[0, visit.nodes[-1]]).startswith("MPI_") and visit.end]

    def path_of(self, nodes, thread=0):
        return " => ".join(self.names[thread, node] for node in nodes)

    def visits(self, name, thread=0):
        return [visit for visit in self.threads[thread].visits
                if self.names[thread, visit.nodes[-1]] == name]

    def rebuilt(self):
        """{(thread, call path): (calls, sent, received)}, by the nesting in the trace."""
        sums = _Sums()
        for number, thread in self.threads.items():
            for visit in thread.visits:
                sums.add((number, visit.nodes), visit.is_new, 0, 0)
            for poll in thread.polls:
                sums.add((number, poll.path), poll.calls, 0, 0)
            for each in thread.operations:
                sums.add((number, each.call.nodes), 0, each.sent, each.received)
        named = _Sums()
        for (number, nodes), figures in sums.items():
            named.add((number, self.path_of(nodes, number)), *figures)
        return dict(named)

    def recorded(self):
        """The same from the profile, without what lies inside MPI calls."""
        sums, paths = _Sums(), []
        for node in self.nodes:
            around = paths[node["parent"]] if node["parent"] >= 0 else None
            paths.append(() if around is None else (*around, node["name"]))
            if paths[-1] and not any(name.startswith("MPI_") for name in around):
                sums.add((node["thread"], " => ".join(paths[-1])), node["calls"], node["sent"],
                         node["received"])
        return dict(sums)


class _Sums(dict):
    def add(self, key, *figures):
        self[key] = tuple(a + b for a, b in zip(self.get(key, (0, 0, 0)), figures))


def traces(run="run"):
    """One for each rank."""
    ranks = len(list(Path(getattr(run, "path", run)).rglob("rank-*.prof.gz")))
    return [Trace(run, rank) for rank in range(ranks)]


def hold_ups(late_rank, waiting_rank, run="run"):
    """For each stay of the late rank in "solve": its next MPI call, the call that the other rank
    was in as that began, and for how long it had been there."""
    late, waiting = Trace(run, late_rank), Trace(run, waiting_rank)
    found = []
    for visit in late.visits("solve"):
        cause = next(call for call in late.calls() if call.start >= late.time_of(visit.end))
        [call] = [call for call in waiting.calls() if call.start < cause.start - 1e-4 < call.end]
        found.append(HoldUp(cause.name, call.name, cause.start - call.start))
    return found


def channels(ranks, kind):
    """{(communicator's identity, from, to, tag): [bytes of each message, None if it was omitted]},
    of the operations of one kind: "send" or "receive"."""
    found = defaultdict(list)
    for trace in ranks:
        for each in trace.operations:
            if each.kind == kind or (each.kind, kind) == ("probe", "receive"):
                ends = (trace.rank, trace.world_rank(each))[::1 if kind == "send" else -1]
                key = (trace.communicators[each.communicator].identity, *ends, each.tag)
                found[key] += [None] * each.omitted
                found[key] += [each.sent + each.received] if each.kind == kind else []
    return dict(found)


class Study:
    """What the report makes of a trace."""

    def __init__(self, *options, run="run", env=None):
        self.report = json.loads(perigee("report", run, "--format", "json", *options,
                                         env=env).stdout)
        [section] = [each for each in self.report["sections"] if each["id"] == "trace"]
        self.notes = " ".join(section["notes"])
        self.tables = {table["title"]: table["rows"] for table in section["tables"]}
        self.efficiency = self.report["efficiency"]
        self.findings = {finding["kind"]: finding for finding in self.report["findings"]}

    def rows(self, title):
        return next((rows for name, rows in self.tables.items() if name.startswith(title)), [])

    def causes(self):
        """{(late rank, the function that it was late for, the one that waited): milliseconds}"""
        sums = Counter()
        for rank, late_for, waited_in, seconds in self.rows("Who was waited for"):
            sums[int(rank), late_for.split()[0], waited_in.split()[0]] += 1000 * seconds
        return {cause: round(ms, 3) for cause, ms in sums.items()}
