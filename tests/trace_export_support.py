"""Reads the exports of a trace: OTF2 through otf2-print, and Perfetto's protobuf by its schema."""
import re
import shutil
from collections import defaultdict, namedtuple
from pathlib import Path
from types import SimpleNamespace

from support import BUILD, execute, perigee, require

Record = namedtuple("Record", "kind location time text")


def needs_otf2():
    require('OTF2_SONAME "' in (BUILD / "config.h").read_text(), "OTF2")
    require(shutil.which("otf2-print"), "otf2-print")


class Otf2:
    """An export that otf2-print reads with no warning. References such as <3> stay in the text."""

    def __init__(self, run="run", folder="otf2"):
        needs_otf2()
        self.result = perigee("export", run, "--format", "otf2", "-o", folder)
        printed = execute("otf2-print", "--warnings-as-errors", "-A", f"{folder}/traces.otf2")
        assert printed.stderr == "" and "INVALID" not in printed.stdout
        self.definitions, events = printed.stdout.split("=== Events")
        events = re.sub(r"\n +ADDITIONAL ATTRIBUTES:", "", events)
        self.records = [Record(kind, int(location), int(time), text) for kind, location, time, text
                        in re.findall(r"^([A-Z_]+) +(\d+) +(\d+) *(.*)$", events, re.M)]

    def of(self, *kinds):
        return [record for record in self.records if record.kind in kinds]

    def defined(self, kind):
        return re.findall(rf"^{kind} +\d* +(.*)$", self.definitions, re.M)


def _varint(data, at):
    number = shift = 0
    while data[at] & 0x80:
        number, shift, at = number | (data[at] & 0x7f) << shift, shift + 7, at + 1
    return number | data[at] << shift, at + 1


def fields(data):
    """{field's number: [its values]} of one protobuf message."""
    found, at = defaultdict(list), 0
    while at < len(data):
        key, at = _varint(data, at)
        if key & 7 == 1:
            value, at = int.from_bytes(data[at:at + 8], "little"), at + 8
        else:
            assert key & 7 in (0, 2)
            value, at = _varint(data, at)
            if key & 7 == 2:
                value, at = data[at:at + value], at + value
        found[key >> 3].append(value)
    assert at == len(data)
    return found


class Perfetto:
    """An export, put together as trace_processor does: in order of time, and then of the file."""

    def __init__(self, run="run", path="run.pftrace"):
        self.result = perigee("export", run, "--format", "perfetto", "-o", path)
        first, *packets = map(fields, fields(Path(path).read_bytes())[1])
        self.interned = {table: {entry[1][0]: entry[2][0].decode() for entry in map(fields, rows)}
                         for table, rows in fields(first[12][0]).items()}
        self.processes, self.threads, self.counter_tracks = {}, {}, {}
        for track in (fields(packet[60][0]) for packet in packets if packet[60]):
            self._describe(track[1][0], track)
        self.slices, self.arrows, self.counters = [], [], defaultdict(list)
        self.stacks, self.unended_flows = defaultdict(list), {}
        for packet in sorted((each for each in packets if each[11]), key=lambda each: each[8]):
            self._play(packet[8][0], fields(packet[11][0]))
        assert not any(self.stacks.values())

    def _describe(self, uuid, track):
        if track[3]:
            process = fields(track[3][0])
            self.processes[process[1][0]] = process[6][0].decode()
        elif track[4]:
            thread = fields(track[4][0])
            self.threads[uuid] = SimpleNamespace(
                rank=int(self.processes[thread[1][0]].split()[1]), tid=thread[2][0],
                name=thread[5][0].decode())
        else:
            assert track[8] and track[5][0] in self.threads
            self.counter_tracks[uuid] = track[2][0].decode()

    def _members(self, annotations):
        return {self.interned[3][each[1][0]]: self._value(each)
                for each in map(fields, annotations)}

    def _value(self, annotation):
        if annotation[12]:
            return [self._members(fields(element)[11]) for element in annotation[12]]
        return self.interned[29][annotation[17][0]] if annotation[17] else annotation[3][0]

    def _play(self, time, event):
        [kind], [track] = event[9], event[11]
        if kind == 4:
            self.counters[self.counter_tracks[track]].append(event[30][0])
            return
        if kind == 1:
            self.slices.append(SimpleNamespace(
                rank=self.threads[track].rank, name=self.interned[2][event[10][0]], start=time,
                category=self.interned[1][event[3][0]], arguments=self._members(event[4]),
                around=[each.name for each in self.stacks[track]]))
            self.stacks[track].append(self.slices[-1])
        current = self.stacks[track][-1]
        self.unended_flows.update(dict.fromkeys(event[47], current))
        self.arrows += [(self.unended_flows.pop(flow), current) for flow in event[48]]
        if kind == 2:
            current.arguments.update(self._members(event[4]))
            self.stacks[track].pop().end = time

    def named(self, name):
        return sorted((each for each in self.slices if each.name == name), key=lambda s: s.rank)
