"""perigee run gets its preload and settings to other hosts, beside what the user forwards."""
import os
import shutil
from pathlib import Path

import pytest

from mpi_support import MpiRun
from support import MPICH, OPEN_MPI, PROGRAMS, execute, messages, require

NAMESPACES = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child",
              "--mount-proc"] + ["--map-root-user"] * (os.geteuid() != 0)
REMOTE_SHELL = PROGRAMS / "mpi" / "remote_shell.sh"
LAUNCHERS = {
    OPEN_MPI: ["mpirun.openmpi", "--mca", "plm_rsh_agent", REMOTE_SHELL, "--mca", "btl", "self,tcp",
               "--host", "first,second"],
    # Over TCP, MPICH 4.0 now and then hangs in MPI_Finalize, profiled or not.
    MPICH: ["mpirun.mpich", "-launcher", "rsh", "-launcher-exec", REMOTE_SHELL, "-genv", "UCX_TLS",
            "self,sysv", "-hosts", "first,second"],
}
LIST = "mca_base_env_list"


@pytest.fixture
def on_two_hosts(compiled):
    """Runs a job, checks its record, and returns the remote rank's values of MINE and OTHER."""
    require(execute(*NAMESPACES, "true", status=None).returncode == 0, "network namespaces")
    require(shutil.which("ip"), "iproute2")

    def run(mpi, *options, before=(), env=None, program=None, two_programs=False):
        require(mpi.preload.exists(), f"a build for {mpi.name}")
        job = [program or compiled("mpi/where.c", compiler=mpi.cc), "MINE", "OTHER"]
        job = ["-n", 1, *options, *job, ":", "-n", 1, *options, *job] if two_programs else [
            "-n", 2, *options, *job]
        result = execute(*NAMESPACES, PROGRAMS / "mpi" / "two_hosts.sh", mpi.perigee, "run",
                         "--metadata", "mesh=fine", "--", *before, *LAUNCHERS[mpi], *job,
                         env={"MINE": "kept", **(env or {})}, timeout=60)
        assert messages(result) == []
        [directory] = Path().glob("perigee-*")
        recorded = MpiRun(directory)
        recorded.assert_messages({(0, 1): (1, 1), (1, 0): (1, 1)})
        assert [row["host"] for row in recorded.table("threads")] == ["first", "second"]
        terms = recorded.terms()
        assert sorted(value for key, value in terms.items()
                      if key.startswith("resource.node[") and key.endswith("].name")) == [
            "first", "second"]
        assert (terms["custom.mesh"], terms["run.job_completion_status"]) == ("fine", "completed")
        local, remote = sorted(result.stdout.splitlines())
        return remote.split()[1:]

    return run


def test_open_mpi_forwards_only_what_is_asked_for(on_two_hosts):
    assert on_two_hosts(OPEN_MPI) == ["unset", "unset"]


@pytest.mark.parametrize("two_programs", [False, True])
def test_the_users_x_options(on_two_hosts, two_programs):
    assert on_two_hosts(OPEN_MPI, "-x", "MINE", "-x", "OTHER=set",
                        two_programs=two_programs) == ["kept", "set"]


@pytest.mark.parametrize("place", ["option", "environment", "env command", "file"])
def test_the_users_list_of_variables(on_two_hosts, place):
    names = "MINE;OTHER=set"
    Path(".openmpi").mkdir()
    Path(".openmpi/mca-params.conf").write_text(f"{LIST} = {names}\n")
    assert on_two_hosts(
        OPEN_MPI, *["--mca", LIST, names] * (place == "option"),
        before=["env", f"OMPI_MCA_{LIST}={names}"] * (place == "env command"),
        env={"environment": {f"OMPI_MCA_{LIST}": names}, "file": {"HOME": Path.cwd()}}.get(place),
    ) == ["kept", "set"]


def test_a_program_named_like_a_library_after_x_ld_preload(on_two_hosts, compiled):
    shutil.copy(compiled("mpi/where.c", compiler=OPEN_MPI.cc), "flow.solver")
    on_two_hosts(OPEN_MPI, "-x", "LD_PRELOAD", program="./flow.solver")


@pytest.mark.parametrize("options, expected", [
    ([], ["kept", "unset"]),
    (["-genv", "OTHER", "set", "-genv", "LD_PRELOAD", "libm.so.6"], ["kept", "set"]),
    (["-genvlist", "MINE"], ["kept", "unset"]),
    (["-genvnone"], ["unset", "unset"]),
    (["-envnone"], ["unset", "unset"]),
], ids=["all", "genv", "genvlist", "genvnone", "envnone"])
def test_mpich(on_two_hosts, options, expected):
    assert on_two_hosts(MPICH, *options) == expected
