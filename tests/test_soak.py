"""Kills at random instants. `make soak` runs 1,000; SOAK_RUNS sets the number."""
import os
import random
import shutil
import struct
import subprocess
import time
from collections import Counter
from pathlib import Path

from support import Run, link_flags, perigee, start


def lifetime(program, settings):
    began = time.perf_counter()
    start(program, "counts", 2000, env=settings).communicate()
    shutil.rmtree("run")
    return time.perf_counter() - began


def kill_one(program, settings, microseconds, delay):
    """Returns the calls that the program had begun and ended, or None if it finished first."""
    Path("counts").write_bytes(bytes(16))
    process = start(program, "counts", microseconds, env=settings, stdout=subprocess.DEVNULL)
    time.sleep(delay)
    process.kill()
    assert process.communicate()[1] == ""
    return struct.unpack("QQ", Path("counts").read_bytes()) if process.returncode else None


def check_run(begun, ended, is_mapped):
    """Returns the stage at which the kill came."""
    run = Run()
    if not run.profiles() and not run.images():
        assert ended == 0
        return "starting"
    stage = "writing" if run.profiles() or list(run.path.rglob("terms")) else "measuring"
    is_whole = is_mapped or run.profiles()
    complaints = perigee("report", "run").stderr.splitlines()
    assert all("the result is partial" in line and not is_whole for line in complaints)
    calls = sum(run.totals().values())
    assert (0 if complaints else ended) <= calls <= begun
    perigee("recover", "run")
    perigee("metadata", "run", "--check")
    assert sum(run.totals().values()) == calls and len(run.profiles()) == 1 and not run.images()
    return stage


def test_a_kill_at_any_instant_leaves_a_true_run(compiled, image):
    program = compiled("harm/progress.c", *link_flags())
    is_mapped = image["PERIGEE_IMAGE"] == "mapped"
    generator, stages = random.Random(1), Counter()
    Path("counts").write_bytes(bytes(16))
    span = min(lifetime(program, image) for _ in range(5))
    wanted = int(os.environ.get("SOAK_RUNS", 80)) // 2
    while sum(stages.values()) < wanted or not stages["measuring"] + stages["writing"]:
        # The machine may have got busier since the span was measured.
        span *= 1.1 if sum(stages.values()) >= wanted else 1
        assert span < 10, "no kill comes after the start"
        # Now and then a run is long enough to be killed around a periodic copy.
        is_long = not is_mapped and generator.random() < 0.04
        delay = generator.uniform(0.99, 1.03) if is_long else generator.uniform(0, span)
        counts = kill_one(program, image, 2000000 if is_long else 2000, delay)
        if counts:
            stages[check_run(*counts, is_mapped)] += 1
        shutil.rmtree("run", ignore_errors=True)
    print(f"\n{image['PERIGEE_IMAGE']}: killed while {dict(stages)}")
