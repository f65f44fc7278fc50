"""Programs that carry the hooks of PerfStubs or Kokkos, and were not built with Perigee."""
from pathlib import Path

import pytest

from support import BUILD, Run, execute, messages, perigee, require

TRILINOS = Path("/usr/include/trilinos")


def calls_by_path():
    return {path: int(row["calls"]) for path, row in Run().paths().items()}


def events():
    return {row["name"]: (int(row["count"]), float(row["mean"])) for row in Run().table("events")}


@pytest.mark.parametrize("inner", [["inner"], []], ids=["whole", "filtered"])
def test_perfstubs(compiled, inner):
    """A stop that names nothing must not take an excluded timer's parent for it."""
    Path("select").write_text(f"BEGIN_EXCLUDE_LIST\n{'' if inner else 'inner'}\nEND_EXCLUDE_LIST")
    result = perigee("run", "-o", "run", "--filter", "select", "--", compiled("hooks/perfstubs.c"))
    outer = "outer [{a.c} {3}]"
    assert not messages(result) and calls_by_path() == {outer: 1, **{
        " => ".join([outer, f"step[{i}]", *leaf]): 1 for i in (0, 1)
        for leaf in ([], inner, ["last"])}}
    assert events()["items"] == (2, 15)
    assert events()[f"size : {outer} => step[1] => last"] == (1, 64)
    assert Run().terms()["custom.mesh"] == "fine" and len(Run().stored("snapshots")) == 1
    assert set(result.stdout.splitlines()) == {
        f"{outer}: Calls 1", "step[0]: Calls 1", "step[1]: Calls 1", "last: Calls 2",
        *(f"{name}: Calls 2" for name in inner), "items: 2 30 10 20 500", "mesh: fine"}


@pytest.mark.parametrize("way", ["option", "variable"])
def test_kokkos(compiled, way):
    require((TRILINOS / "Kokkos_Core.hpp").exists(), "Kokkos")
    program = compiled("hooks/kokkos.cc", f"-I{TRILINOS}", "-O0", "-ltrilinos_kokkoscore",
                       compiler="g++")
    if way == "option":
        result = perigee("run", "-o", "run", "--kokkos", "--", program)
    else:
        result = execute(program, env={"PERIGEE_OUTPUT": "run",
                                       "KOKKOS_PROFILE_LIBRARY": BUILD / "lib" / "libperigee.so"})
    assert result.stdout == f"{999 * 1000 // 2}\n" and not messages(result)
    assert {path: calls for path, calls in calls_by_path().items() if "fence" not in path} == {
        "solve": 1, "solve => Kokkos::parallel_for fill": 5,
        "solve => Kokkos::parallel_reduce sum": 5, "Kokkos::parallel_scan prefix": 1,
        "Kokkos::deep_copy copy": 1}
    assert events()["Kokkos::deep_copy bytes"] == (1, 8000)
