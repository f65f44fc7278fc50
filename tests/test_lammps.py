"""A real application, against counts that share no mechanism with Perigee."""
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from planted import own_findings
from support import OPEN_MPI, ROOT, Run, messages, perigee, require

UNMEASURED = {"MPI_Wtime", "MPI_Initialized", "MPI_Finalized"}


def test_every_count_is_exact(compiled):
    require(shutil.which("lmp"), "LAMMPS")
    counter = compiled("count_calls.c", "-shared", "-fPIC")
    monitoring = ["--mca", "pml", "ob1,monitoring", "--mca", "pml_monitoring_enable", "2", "--mca",
                  "pml_monitoring_enable_output", "3", "--mca", "pml_monitoring_filename", "seen"]
    result = perigee("run", "-o", "run", "--", *OPEN_MPI.launch(2), *monitoring, "env",
                     f"LD_AUDIT={counter}", "lmp", "-in", ROOT / "tests" / "data" / "in.lj")
    assert "for 600 steps with 4000 atoms" in result.stdout and not messages(result)

    for rank in 0, 1:
        calls = Counter(Path(f"calls.{rank}").read_text().split())
        assert calls["MPI_Send"] > 2000
        assert Run().totals(rank=rank) == {
            name: count for name, count in calls.items() if name not in UNMEASURED}
        seen = re.search(r"^E\t\d+\t(\d+)\t(\d+) bytes\t(\d+) msgs",
                         Path(f"seen.{rank}.prof").read_text(), re.M)
        assert Run().table("messages")[rank] == {
            "rank": str(rank), "peer": seen[1], "bytes": seen[2], "messages": seen[3]}
    assert max(len(line) for line in Run().report("--view", "mpi").splitlines()) <= 80


@pytest.mark.alone
def test_the_time_in_mpi_agrees_with_its_own_table():
    """LAMMPS's Comm also has the packing, which is small beside the waits of an uneven split.
    On a busy machine, a lack of CPUs may rightly be the finding."""
    require(shutil.which("lmp"), "LAMMPS")
    script = (ROOT / "tests" / "data" / "in.lj").read_text()
    Path("in").write_text(re.sub(r"^(create_box|run)\b", lambda found: (
        "balance 0.5 x 0.15\nrun" if found[1] == "run" else "processors 2 1 1\ncreate_box"),
        script, flags=re.M))
    result = perigee("run", "-o", "run", "--", *OPEN_MPI.launch(2), "lmp", "-in", "in")
    table = {name: float(mean) for name, mean in
             re.findall(r"^(\w+) +\|[^|]*\| ([\d.e-]+)", result.stdout, re.M)}
    report = Run().json()
    assert report["time"]["in_mpi_s"]["mean"] == pytest.approx(
        table["Comm"] + table["Other"] + table["Output"], rel=0.1)
    assert report["mpi"]["sites"][0]["function"].startswith("LAMMPS_NS::Comm")
    if report["findings"] == own_findings(report):
        assert report["findings"][0]["kind"] == "load_imbalance"
        assert "LAMMPS_NS::Comm" in report["findings"][0]["sites"][0]
