"""A program with any mix of faults, played out step by step so that its profile adds up.

In a step, each rank does its parts one after the other, and then all meet in MPI_Allreduce. So a
step lasts as long as its slowest rank, and what mending a fault gains is known exactly.
"""
import random
from dataclasses import dataclass, field, replace

from synthetic import Profile, ticks_of

STEPS = 8
HEAP_TIMING_STRIDE = 64
COST_OF_A_CALL_S = 100e-9


@dataclass(frozen=True)
class Program:
    """Times are the seconds of one step. A dict has them by rank, and leaves out those with 0."""
    ranks: int = 2
    threads: int = 1
    solve: float = 1                                    # on every thread, and no fault
    uneven: dict = field(default_factory=dict)          # by (step, rank): more of that
    growth: float = 0                                   # more of it with each step
    serial: float = 0                                   # on rank 0 alone
    small_writes: dict = field(default_factory=dict)
    metadata: dict = field(default_factory=dict)
    lone_write: float = 0                               # on rank 0
    allocating: dict = field(default_factory=dict)
    measuring: float = 0                                # Perigee's overhead
    children: float = 0
    late_thread: float = 0                              # the others wait at the barrier
    critical: float = 0                                 # each thread in turn
    transfer: float = 0                                 # in MPI_Allreduce
    on_cpu: dict = field(default_factory=dict)          # the part of its time; 1 if left out
    one_core: bool = False                              # which is why they lack CPUs
    outside: float = 0                                  # allocating and measuring before MPI_Init
    dead: int = -1                                      # a rank that is killed halfway

    def parts(self, step, rank):
        """{name: seconds} of the first thread's work."""
        parts = {
            "solve": self.solve + self.uneven.get((step, rank), 0) + self.growth * step,
            "OpenMP critical": self.critical * (self.threads - 1), "in critical": self.critical,
            "OpenMP end barrier": self.late_thread, "output": self.serial * (rank == 0),
            "write()": self.small_writes.get(rank, 0), "stat()": self.metadata.get(rank, 0),
            "fwrite()": self.lone_write * (rank == 0), "rebuild": self.allocating.get(rank, 0),
            "tiny": self.measuring, "run helper": self.children}
        return {name: seconds / self.on_cpu.get(rank, 1) for name, seconds in parts.items()}

    def step_time(self, step):
        return self.transfer + max(sum(self.parts(step, rank).values())
                                   for rank in range(self.ranks))

    def elapsed(self):
        return sum(map(self.step_time, range(STEPS)))

    def without(self, kind):
        """The program with one kind of finding mended as well as can be."""
        if kind == "load_imbalance":
            means = [sum(self.uneven.get((step, rank), 0) for rank in range(self.ranks))
                     / self.ranks for step in range(STEPS)]
            return replace(self, uneven={(step, rank): means[step] for step in range(STEPS)
                                         for rank in range(self.ranks)})
        return replace(self, **{
            "serial_section": dict(serial=0), "small_writes": dict(small_writes={}),
            "metadata_storm": dict(metadata={}), "lone_writer": dict(lone_write=0),
            "collectives": dict(transfer=0),
            "thread_locks": dict(critical=0, solve=self.solve + self.critical),
            "thread_imbalance": dict(late_thread=0,
                                     solve=self.solve + self.late_thread / self.threads),
        }.get(kind, {}))

    def write(self, run="run"):
        for rank in range(self.ranks):
            RankWriter(self, rank).profile.write(run)


class RankWriter:
    def __init__(self, program, rank):
        self.program, self.rank = program, rank
        self.steps = range(STEPS // 2 if rank == program.dead else STEPS)
        window = sum(map(program.step_time, self.steps))
        ending = dict(ending="signal", code=9, mpi="running", mpi_to=0)
        self.profile = Profile(
            program.outside + window, rank, program.ranks,
            {"resource.rank[].cpus_allowed":
             "0" if program.one_core else f"{8 * rank}-{8 * rank + 7}"},
            mpi_from=ticks_of(program.outside), cost_inside=1000 * ticks_of(COST_OF_A_CALL_S),
            mpi_delay_us=round(1e6 * window * (1 - program.on_cpu.get(rank, 1))),
            children_cpu_us=round(1e6 * program.children * len(self.steps)),
            **(ending if rank == program.dead else {}))
        self.describe_regions()
        self.add_set_up()
        for step in self.steps:
            self.add_step(step)
        for thread in range(1, program.threads):
            self.add_worker(thread, window)

    def describe_regions(self):
        self.profile.add("usage", dict(thread=0, known=1, delay_us=0, cpu_us=0))
        self.profile.add("heap", dict(missed=0, unfollowed=0))
        self.profile.add("files", dict(path="/data/out", was_read=0, was_written=1))
        for name in "write()", "fwrite()", "stat()":
            self.profile.region(name, kind="io", group="I/O")
        if self.program.threads > 1:
            self.profile.region("solve", kind="openmp", group="OpenMP")
            for name in "OpenMP critical", "OpenMP end barrier":
                self.profile.region(name, kind="openmp_wait", group="OpenMP wait")

    def call(self, parent, name, seconds, **columns):
        """It is cut to the room that its parent has, which rounding may have passed."""
        nodes = self.profile.tables["nodes"]
        room = nodes[parent]["ticks"] - sum(node["ticks"] for node in nodes
                                            if node["parent"] == parent)
        return self.profile.call(parent, name, min(max(seconds, 0), room / 1e9),
                                 **{"outside": 0, **columns})

    def add_allocations(self, node, seconds):
        self.profile.add("allocations", dict(
            node=node, module=-1, address=0, blocks=10**6, bytes=10**9, held_blocks=0, held=0,
            peak=1000, timed=1000, timed_ticks=ticks_of(seconds / HEAP_TIMING_STRIDE)))

    def add_file_use(self, node, operation, seconds, size):
        calls = 5000
        is_small = 0 < size < 256
        self.profile.add("file_uses", dict(
            node=node, file=0, operation=operation, in_mpi_window=1, calls=calls,
            ticks=ticks_of(seconds), bytes=calls * size, small_ticks=ticks_of(seconds) * is_small,
            under_256=calls * is_small, under_1m=calls * (size >= 256)))

    def add_set_up(self):
        half = self.program.outside / 2
        self.profile.tables["nodes"][0]["outside"] = 0
        if half:
            self.add_allocations(0, half)
            self.call(0, "read mesh", half, outside=ticks_of(half),
                      calls=round(half / COST_OF_A_CALL_S))

    def add_step(self, step):
        program, parts = self.program, self.program.parts(step, self.rank)
        self.profile.region(f"step[{step}]", kind="phase", series="step", first=step, last=step)
        phase = self.call(0, f"step[{step}]", program.step_time(step))
        self.call(phase, "MPI_Allreduce", program.step_time(step) - sum(parts.values()))
        waits = {name: parts.pop(name) for name in ("OpenMP critical", "OpenMP end barrier")}
        self.add_team(phase, parts.pop("solve") + parts.pop("in critical"), waits)
        for name, seconds in parts.items():
            if not seconds:
                continue
            calls = round(program.measuring / COST_OF_A_CALL_S) if name == "tiny" else 1
            node = self.call(phase, name, seconds, calls=calls)
            if name == "rebuild":
                self.add_allocations(node, program.allocating[self.rank])
            elif name.endswith("()"):
                self.add_file_use(node, "metadata" if name == "stat()" else "write", seconds,
                                  {"write()": 8, "fwrite()": 10**5, "stat()": 0}[name])

    def add_team(self, parent, work, waits):
        team = self.call(parent, "solve", work + sum(waits.values()))
        for name, seconds in waits.items():
            if seconds:
                self.call(team, name, seconds)

    def add_worker(self, thread, window):
        """Thread 1 is the late one. The first thread is the last to get the lock."""
        program = self.program
        root = self.profile.thread(window)
        self.profile.tables["threads"][-1]["start"] = ticks_of(program.outside)
        self.profile.tables["nodes"][root]["outside"] = 0
        parts = [program.parts(step, self.rank) for step in self.steps]
        solve, critical, late = (sum(each[name] for each in parts)
                                 for name in ("solve", "in critical", "OpenMP end barrier"))
        self.add_team(root, solve + critical + late * (thread == 1), {
            "OpenMP critical": critical * (thread - 1),
            "OpenMP end barrier": critical * (program.threads - thread) + late * (thread != 1)})


def random_program(seed):
    """Each fault is there in about one program of three."""
    draw = random.Random(seed)
    ranks, threads = draw.choice([1, 2, 3, 6]), draw.choice([1, 1, 2, 4])

    def seconds():
        return draw.uniform(0.2, 4) if draw.random() < 0.3 else 0

    def by_rank():
        most = seconds()
        return {rank: most * draw.choice([0, 1, 1, draw.random()]) for rank in range(ranks)}

    most_uneven, one_core = seconds(), draw.random() < 0.1
    busy_ranks = draw.sample(range(ranks), (ranks + 1) // 2)
    return Program(
        ranks, threads, draw.uniform(0.05, 1),
        uneven={(step, rank): most_uneven * draw.random() * (1 + 2 * (rank in busy_ranks))
                for step in range(STEPS) for rank in range(ranks)},
        growth=seconds() / 4, serial=seconds(), small_writes=by_rank(), metadata=by_rank(),
        lone_write=seconds(), allocating=by_rank(), measuring=seconds(), children=seconds(),
        late_thread=seconds() * (threads > 1), critical=seconds() / 2 * (threads > 1),
        transfer=seconds(), one_core=one_core, outside=100 * seconds(),
        on_cpu={rank: 1 / ranks if one_core else 1 / (1 + seconds() / 2) for rank in range(ranks)},
        dead=draw.randrange(ranks) if draw.random() < 0.15 else -1)
