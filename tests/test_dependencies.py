"""`make deps`, against stand-ins for the package tools; and what a missing dependency does."""
import os
from pathlib import Path

import pytest

from support import PYTHON, ROOT, execute


def calls_of_deps(missing, user_id):
    programs = {
        "dpkg-query": f'case $3 in {missing}) exit 1;; *) echo installed;; esac',
        "id": f"echo {user_id}",
        "sudo": f'echo sudo >>{Path.cwd()}/calls; exec "$@"',
        "apt-get": f'echo "$@" >>{Path.cwd()}/calls',
    }
    for name, body in programs.items():
        Path(name).write_text(f"#!/bin/sh\n{body}\n")
        Path(name).chmod(0o755)
    Path("calls").touch()
    execute("make", "-C", ROOT, "deps", env={"PATH": f"{Path.cwd()}:{os.environ['PATH']}"})
    return [line.split() for line in Path("calls").read_text().splitlines()]


def test_nothing_is_done_when_all_is_there():
    assert calls_of_deps("no-package", 1000) == []


@pytest.mark.parametrize("user_id, sudo_calls", [(0, 0), (1000, 2)])
def test_only_what_is_missing_is_installed_through_sudo_if_need_be(user_id, sudo_calls):
    calls = calls_of_deps("lammps|libpapi-dev", user_id)
    assert calls.count(["sudo"]) == sudo_calls
    assert [word for word in calls[-1] if word[0] != "-"] == ["install", "lammps", "libpapi-dev"]


@pytest.mark.parametrize("ci, status, summary", [("", 0, "2 skipped"),
                                                 ("true", 1, "1 failed, 1 error")])
def test_no_skip_gets_past_ci(ci, status, summary):
    Path("test_skips.py").write_text("import pytest\n"
                                     "def test_by_call(): pytest.skip('no')\n"
                                     "@pytest.mark.skip\n"
                                     "def test_by_mark(): pass\n")
    result = execute(PYTHON, "-B", "-m", "pytest", "-p", "conftest", "--basetemp", "temporary",
                     "test_skips.py", status=status,
                     env={"CI": ci, "PYTHONPATH": ROOT / "tests", "PYTEST_ADDOPTS": ""})
    assert summary in result.stdout
