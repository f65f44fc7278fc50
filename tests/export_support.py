"""Profiles with numbers that a test chooses, and strict readers of TAU's formats.

The readers refuse whatever one of pprof, ParaProf and Hatchet refuses or misreads.
"""
import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from support import perigee
from synthetic import NODE, PROCESS, table, write_profile

TAU_ROOT = ".TAU application"


def escaped(text):
    return "".join(chr(byte) if 32 <= byte < 127 and chr(byte) not in "\\@" else f"\\x{byte:02x}"
                   for byte in text.encode(errors="surrogateescape"))


class Profile:
    """One rank. A tick is a nanosecond, and times are given in microseconds."""

    def __init__(self, rank=0, ranks=1, us=1000, **process):
        self.rank = rank
        self.tables = {"process": [{**PROCESS, "rank": rank, "ranks": ranks, "pid": rank + 1,
                                    "ticks": round(us * 1000), "ns": round(us * 1000), **process}]}
        self.regions = {}
        self.root = self.thread(us)

    def add(self, table_name, **row):
        rows = self.tables.setdefault(table_name, [])
        rows.append({key: escaped(value) if isinstance(value, str) else value
                     for key, value in row.items()})
        return len(rows) - 1

    def region(self, name, kind="user", group=""):
        if (name, kind) not in self.regions:
            self.regions[name, kind] = self.add("regions", name=name, group=group, kind=kind)
        return self.regions[name, kind]

    def thread(self, us):
        """Gives its root."""
        number = self.add("threads", start=0, setup=0, peer=-1)
        return self.node(number, -1, self.region("", "thread"), us)

    def node(self, thread, parent, region, us, **columns):
        return self.add("nodes", **{**NODE, "untimed": 0, "thread": thread, "parent": parent,
                                    "region": region, "ticks": round(us * 1000), **columns})

    def call(self, parent, name, us, kind="user", group="", **columns):
        thread = self.tables["nodes"][parent]["thread"]
        return self.node(thread, parent, self.region(name, kind, group), us, **columns)

    def count(self, name, values, estimated=0):
        """`values` are inclusive, by node."""
        counter = self.add("counters", name=name, estimated=estimated)
        for node, value in values.items():
            self.add("counts", node=node, counter=counter, value=value)

    def event(self, name, values, thread=0, node=-1):
        return self.add("events", thread=thread, name=name, node=node, **moments(values))

    def write(self, run="run"):
        tables = "".join(table(name, rows) for name, rows in self.tables.items())
        write_profile(self.rank, f"perigee-profile\t1\n{tables}@end\n", run)


def moments(values):
    mean = sum(values) / len(values)
    return dict(count=len(values), min=min(values), max=max(values), mean=mean,
                deviations=sum((value - mean) ** 2 for value in values))


def solver(rank=0, ranks=1):
    """A phase, two call sites of one function, events, a snapshot and messages, in 1000.4 us."""
    profile = Profile(rank, ranks, 1000.4)
    step = profile.call(profile.root, "step", 900, "phase", calls=2)
    solve = profile.call(step, "solve", 600.25, group="linear algebra | hot", calls=4)
    for address in 1, 2:
        profile.call(solve, "MPI_Send", 50, "mpi", "MPI", calls=3, sent=24, address=address)
    profile.call(profile.root, "solve", 40)
    residual = profile.event("residual", [1, 3], node=solve)
    profile.event("residual", [8])
    profile.add("peers", peer=(rank + 1) % ranks, sends=6, sent=48, receives=2, received=10)
    half = profile.add("snapshots", name="half <way>", ticks=500_000)
    for node, calls, us in (profile.root, 1, 500), (step, 1, 450), (solve, 2, 300):
        profile.add("snapshot_nodes", snapshot=half, node=node, calls=calls, ticks=us * 1000)
    profile.add("snapshot_events", snapshot=half, event=residual, **moments([1]))
    return profile


@dataclass
class State:
    """Timers are (calls, child calls, exclusive, inclusive); events (count, max, min, mean, sum of
    squares)."""
    metadata: dict
    timers: dict = field(default_factory=dict)
    groups: dict = field(default_factory=dict)
    events: dict = field(default_factory=dict)
    timestamp: int = 0


def attributes_of(element):
    pairs = [(item.findtext("name"), item.findtext("value")) for item in element]
    assert [name for name, _ in pairs].count("Metric Name") <= 1
    return dict(pairs)


def read_timer(line, state):
    assert len(line.encode()) < 65535
    amount = r"\d+(?:\.\d+)?" if state.timers else r"\d+"
    name, *numbers, groups = re.fullmatch(
        rf'"(.+)" (\d+) (\d+) ({amount}) ({amount}) 0 GROUP="([^"]+)" ', line).groups()
    assert name not in state.timers and name == re.sub(" +", " ", name).strip(" ")
    assert " G" not in groups and "=>" not in groups
    above, arrow, leaf = name.rpartition(" => ")
    assert "=>" not in leaf and " [@] " not in leaf
    assert "[{" not in leaf or re.fullmatch(r"[^{]* \[\{\S+\} \{\d[-\d,{}]*\}\][^{]*", leaf)
    assert bool(arrow) == groups.startswith("TAU_CALLPATH|")
    assert not arrow or above in state.timers and leaf in state.timers
    state.timers[name] = tuple(map(float, numbers))
    state.groups[name] = groups


def read_text_profile(path, whole_paths):
    first, second, *lines, last = path.read_bytes().decode().split("\n")
    count = int(re.fullmatch(r"(\d+) templated_functions_MULTI_\S{1,37}", first)[1])
    columns, metadata = re.fullmatch(r"# (.*) # ?(.*)", second).groups()
    assert columns == "Name Calls Subrs Excl Incl ProfileCalls" and metadata.isascii()
    assert " #" not in metadata and last == ""
    state = State(attributes_of(ElementTree.fromstring(metadata)))
    assert next(iter(state.metadata)) == "Metric Name"
    for line in lines[:count]:
        read_timer(line, state)
    assert next(iter(state.timers)) == TAU_ROOT
    assert not whole_paths or all(
        name.startswith(f"{TAU_ROOT} => ") for name in state.timers if "=>" in name)
    assert lines[count] == "0 aggregates"
    if rest := lines[count + 1:]:
        assert rest[:2] == [f"{len(rest) - 2} userevents",
                            "# eventname numevents max min mean sumsqr"] and rest[2:]
    for line in rest[2:]:
        name, numbers = re.fullmatch(r'"(.+)"((?: [-+\d.e]+){5})', line).groups()
        assert "=>" not in name and name not in state.events
        state.events[name] = tuple(map(float, numbers.split()))
    return state


def read_tau(folder="tau", whole_paths=True):
    """Gives {metric: {(rank, thread): State}}."""
    metrics = {}
    entries = sorted(Path(folder).iterdir())
    for files in [list(entry.iterdir()) for entry in entries] if entries[0].is_dir() else [entries]:
        states = {tuple(map(int, re.fullmatch(r"profile\.(\d+)\.0\.(\d+)", path.name).groups())):
                  read_text_profile(path, whole_paths) for path in files}
        for rank, thread in states:
            assert ((rank, thread - 1) if thread else (max(rank - 1, 0), 0)) in states
        metrics[states[0, 0].metadata["Metric Name"]] = states
    orders = [{key: list(state.timers) for key, state in states.items()}
              for states in metrics.values()]
    assert all(order == orders[0] for order in orders)
    return metrics


def exported_tau(*options):
    perigee("export", "run", "--format", "tau", "-o", "tau", *options)
    return read_tau(whole_paths="--by-phase" not in options)


def read_tau_xml(text):
    """Gives {(rank, thread) or statistic: [(snapshot name, State)]}. A timer has two values for
    each metric."""
    assert text.startswith("<profile_xml>\n") and text.isascii() and "\t" not in text
    threads, result = {"*": dict(metadata={}, metric=[], event=[])}, {}
    for item in ElementTree.fromstring(f"<all>{text}</all>").findall("profile_xml/*"):
        if item.tag == "derivedentity":
            threads[item.get("id")] = {**threads["*"], "states": []}
            result[item.get("id")] = threads[item.get("id")]["states"]
            continue
        if item.tag == "thread":
            assert not threads["*"]["metric"]
            key = int(item.get("node")), int(item.get("thread"))
            threads[item.get("id")] = dict(
                metadata=attributes_of(item.find("metadata")), states=result.setdefault(key, []),
                metric=[], event=[], userevent=[])
            continue
        thread = threads[item.get("thread") or item.get("derivedentity")]
        if item.tag == "definitions":
            for definition in item:
                assert int(definition.get("id")) == len(thread[definition.tag])
                thread[definition.tag].append(definition)
            continue
        state = State(thread["metadata"], timestamp=int(item.findtext("timestamp", 0)))
        data = item.find("interval_data" if item.tag == "profile" else "derivedinterval_data")
        assert data.get("metrics").split() == [metric.get("id") for metric in thread["metric"]]
        for number, *values in map(str.split, data.text.strip().splitlines()):
            assert len(values) == 2 + 2 * len(thread["metric"])
            name = thread["event"][int(number)].findtext("name")
            state.timers[name] = tuple(map(float, values))
            state.groups[name] = thread["event"][int(number)].find("group").text
        events = item.findtext("atomic_data", "")
        for number, *values in map(str.split, events.strip().splitlines()):
            name = thread["userevent"][int(number)].findtext("name")
            state.events[name] = tuple(map(float, values))
        thread["states"].append((item.findtext("name"), state))
    return result


def exported_tau_xml(*options):
    return read_tau_xml(perigee("export", "run", "--format", "tau-xml", *options).stdout)
