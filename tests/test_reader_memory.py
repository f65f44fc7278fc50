"""Commands that read runs keep to a limit of memory, and their JSON does not grow with the run."""
import json
import os
import re
import shutil

import pytest

from support import PERIGEE, execute, messages, perigee, require
from synthetic import Profile

REGIONS = 20000


@pytest.fixture
def large_run():
    profile = Profile(100)
    for number in range(REGIONS):
        profile.call(0, f"region {number}", 0.001)
    profile.write()


@pytest.mark.parametrize("words", [["report"], ["report", "--format", "json"],
                                   ["export", "--format", "json"]])
def test_past_the_limit_a_command_refuses_and_leaves_no_file(large_run, words):
    result = perigee(*words, "run", "-o", "out", env={"PERIGEE_READER_MEMORY": "2M"}, status=1)
    [message] = messages(result)
    assert "may take 2M" in message and "PERIGEE_READER_MEMORY" in message
    assert os.listdir() == ["run"]
    perigee(*words, "run", "-o", "out", env={"PERIGEE_READER_MEMORY": "1G"})


def test_a_malformed_limit_is_named():
    result = perigee("report", env={"PERIGEE_READER_MEMORY": "lots"}, status=2)
    assert messages(result) == ["perigee: PERIGEE_READER_MEMORY is a size such as 16G, not 'lots'"]


def test_the_limit_is_not_the_profiled_programs():
    command = "sh", "-c", "ulimit -d"
    result = perigee("run", "-o", "run", "--", *command, env={"PERIGEE_READER_MEMORY": "1G"})
    assert result.stdout == execute(*command).stdout and messages(result) == []


def peak_kib(*words):
    require(shutil.which("/usr/bin/time"), "GNU time")
    return int(execute("/usr/bin/time", "-f", "%M", PERIGEE, *words).stderr)


def test_json_takes_little_more_memory_than_text(large_run):
    assert peak_kib("report", "run", "-o", "out.json") < 1.5 * peak_kib("report", "run")
    with open("out.json") as file:
        assert len(json.load(file)["regions"]) == REGIONS


def test_an_export_of_every_table_reads_a_profile_twice():
    require(shutil.which("strace"), "strace")
    perigee("run", "-o", "run", "--", "true")
    result = execute("strace", "-f", "-e", "trace=openat", PERIGEE, "export", "--format", "json")
    assert len(json.loads(result.stdout)) > 10
    assert len(re.findall(r"rank-000000\.prof\.gz", result.stderr)) == 2
