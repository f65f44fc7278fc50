"""Traced runs written from docs/formats.md and lib/format/trace.h, with times that a test chooses.

Times are given in milliseconds. All ranks read one clock, unless that is "monotonic"."""
import zlib
from contextlib import contextmanager
from pathlib import Path

from synthetic import Profile
from trace_support import (BLOCK, BLOCK_DEFINITIONS, BLOCK_EVENTS, BLOCK_MARK, DEFINITIONS, ENDINGS,
                           FIELDS, FIRST_OPERATION, HEADER, MARK, OPERATIONS, PEER_NONE, RECORDS,
                           TAGS)


def packed(*numbers):
    data = bytearray()
    for number in numbers:
        while number > 0x7f:
            data.append(number & 0x7f | 0x80)
            number >>= 7
        data.append(number)
    return bytes(data)


def folded(number):
    return 2 * number if number >= 0 else -2 * number - 1


def operation(kind, **fields):
    return dict(kind=kind, **fields)


def block(kind, contents):
    header = BLOCK.pack(0, kind, False, 0, len(contents), len(contents))[4:]
    return zlib.crc32(header + contents).to_bytes(4, "little") + header + contents


class Rank:
    """One rank with one thread. Communicator 0 is the world."""

    def __init__(self, rank, ranks):
        self.rank, self.ranks = rank, ranks
        self.tick = self.last_request = self.communicators = 0
        self.nodes, self.stack = {}, [()]  # by call path: [calls, ticks]
        self.events, self.definitions = bytearray(), bytearray()
        self.full_blocks = []
        self.define("group")
        self.define("members", 0, 1, ranks)
        self.communicator(identity=1)
        self._record("on", 0)

    def define(self, kind, *numbers):
        self.definitions += packed(DEFINITIONS.index(kind), *map(folded, [*numbers, 0, 0, 0][:3]))

    def communicator(self, identity):
        """One more over all ranks. Gives its number."""
        self.define("communicator", identity, 0, -1)
        self.communicators += 1
        return self.communicators - 1

    @property
    def ms(self):
        return self.tick / 1e6

    def _step_to(self, ms):
        before, self.tick = self.tick, round(ms * 1e6)
        assert self.tick >= before
        return self.tick - before

    def _record(self, kind, *numbers):
        self.events += packed(RECORDS.index(kind) << 2 | TAGS.index("other"), *numbers)

    def _count(self, name, calls, ticks):
        """Gives the number of the node."""
        path = (*self.stack[-1], name)
        node = self.nodes.setdefault(path, dict(number=len(self.nodes) + 1, calls=0, ticks=0))
        node["calls"] += calls
        node["ticks"] += ticks
        return node["number"]

    def _end_block(self):
        self.full_blocks.append(block(BLOCK_EVENTS, self.events))
        self.events = bytearray()

    def _enter(self, tag, name, ms):
        if len(self.events) > 1 << 16:
            self._end_block()
        self.events += packed(self._step_to(ms) << 2 | TAGS.index(tag),
                              self._count(name, 1, -self.tick))

    def _leave(self, name, ms):
        self.events += packed(self._step_to(ms) << 2 | TAGS.index("leave"))
        self._count(name, 0, self.tick)

    @contextmanager
    def region(self, name, start, end):
        """A name such as step[3] is that of an iteration."""
        self._enter("enter", name, start)
        self.stack.append((*self.stack[-1], name))
        yield
        self.stack.pop()
        self._leave(name, end)

    @contextmanager
    def repeated(self, thousands):
        """What is recorded inside, which has no requests, happens so many thousand times."""
        self._end_block()
        start, before = self.tick, {path: dict(node) for path, node in self.nodes.items()}
        yield
        self.full_blocks += [block(BLOCK_EVENTS, self.events * 1000)] * thousands
        self.events = bytearray()
        more = 1000 * thousands - 1
        self.tick += more * (self.tick - start)
        for path, node in self.nodes.items():
            for figure in "calls", "ticks":
                node[figure] += more * (node[figure] - before.get(path, {}).get(figure, 0))

    def work(self, name, start, end):
        with self.region(name, start, end):
            pass

    def call(self, name, start, end, *operations):
        self._enter("call", name, start)
        self._leave(name, end)
        for each in operations:
            fields = {**dict.fromkeys(FIELDS, 0), **each}
            fields.update(peer=folded(fields["peer"]), tag=folded(fields["tag"]))
            if request := fields["request"]:
                fields["request"] = folded(request - self.last_request) + 1
                self.last_request = request
            values = [fields[name] for name in FIELDS]
            self.events += packed(
                (FIRST_OPERATION + OPERATIONS.index(each["kind"])) << 2 | TAGS.index("other"),
                sum(1 << bit for bit, value in enumerate(values) if value), *filter(None, values))

    def send(self, start, end, to, name="MPI_Send", tag=0, size=1):
        self.call(name, start, end, operation("send", peer=to, tag=tag, sent=size))

    def receive(self, start, end, source):
        self.call("MPI_Recv", start, end, operation("receive", peer=source, received=1))

    def collective(self, name, start, end):
        self.call(name, start, end, operation("collective", peer=PEER_NONE, sent=4, received=4))

    def polls(self, name, start, end, calls):
        """Polls that find nothing, with no time between them."""
        step, ticks = self._step_to(start), self._step_to(end)
        self._record("polls", step, ticks, 1, self._count(name, calls, ticks), calls, ticks)

    def _profile(self, address, **process):
        profile = Profile(self.tick / 1e9, self.rank, self.ranks, **process)
        rows = {(): 0}
        profile.tables["nodes"][0]["number"] = 0
        profile.add("usage", dict(thread=0, known=1, delay_us=process.get("mpi_delay_us", 0)))
        for path, node in self.nodes.items():
            series, _, number = path[-1].rstrip("]").partition("[")
            if number:
                profile.region(path[-1], kind="phase", series=series, first=number, last=number)
            rows[path] = profile.call(rows[path[:-1]], path[-1], node["ticks"] / 1e9,
                                      calls=node["calls"], number=node["number"],
                                      address=address if path[-1].startswith("MPI_") else 0)
        return profile

    def write(self, run="run", address=0, **process):
        """`address` is that of all MPI calls, and `process` has columns of the profile's table."""
        identity = self.rank << 32 | self.rank + 1
        self._record("off", 0)
        self._profile(address, trace=identity, **process).write(run)
        Path(run, "trace").mkdir(exist_ok=True)
        Path(run, "trace", f"rank-{self.rank:06}-{self.rank + 1:08x}.trace").write_bytes(
            HEADER.pack(b"PERIGEE TRACE\n", 1, HEADER.size, identity, 0, 0, 10**18)
            + block(BLOCK_DEFINITIONS, self.definitions) + b"".join(self.full_blocks)
            + block(BLOCK_EVENTS, self.events)
            + block(BLOCK_MARK, MARK.pack(self.tick, ENDINGS.index("whole"))))


@contextmanager
def traced_job(count, run="run", **process):
    """Gives the ranks, and writes their run afterwards."""
    ranks = [Rank(rank, count) for rank in range(count)]
    yield ranks
    for rank in ranks:
        rank.write(run, **{"clock": "tsc", **process})
