"""Anonymised copies and sites: what they leave out, and what they keep apart."""
import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from privacy_support import assert_nowhere, named, without_squeue  # noqa: F401
from record_support import (items, output, plain_contents, record, valid_xml,  # noqa: F401
                            write_run)
from support import OPEN_MPI, PROGRAMS, ROOT, Run, execute, perigee
from synthetic import Profile

# Every private text of these tests has this in it.
CANARY = "canary"
IDENTITY = {"user.name": "canary1", "run.directory": "/home/canary1/canary study/canary7",
            "scheduler.job_id": "4815162.server", "application.name": "ocean"}


def leaks(folder, *more):
    """What stands around each canary in any byte of any file or its name."""
    pattern = "|".join(map(re.escape, [CANARY, *more])).encode()
    return {found for data in plain_contents(folder).values()
            for found in re.findall(rb"(?:%s).{0,30}" % pattern, data, re.I)}


def copy_of(regions=(), terms=None):
    profile = Profile(100, terms={**IDENTITY, **(terms or {})}, host="canaryhost.canary.example")
    for name in regions:
        profile.call(0, name, 1)
    profile.write("run")
    perigee("anonymise", "run", "-o", "copy")
    return Run("copy")


def publish(*runs):
    perigee("db", "add", *runs, "--db", "runs.db")
    perigee("dashboard", "--db", "runs.db", "--anonymise", "-o", "site")
    page = Path("site/index.html").read_text()
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


def test_no_text_of_a_real_run_gets_out(named, without_squeue):  # noqa: F811
    work = Path("canary project/canary7").absolute()
    (work / "canary-inputs").mkdir(parents=True)
    (work / "canary-inputs" / "in.dat").write_text("1")
    shutil.copy(named, work / "app")
    host = output("uname", "-n")
    names = [f"read {work}/mesh as canary1 on {host}.", f"in {work}", "canary-inputs/in.dat",
             f"{work}/canary-inputs", "job 4815162", "https://canary.example/canary/x.nc?canary"]
    perigee("run", "--all", "--trace", "-o", work / "run", "--metadata", "user.name=canary1",
            "--metadata", "project=canary", "--inputs", work / "canary-inputs" / "in.dat",
            "--trace-region", names[0], "--", work / "app", *names, cwd=work,
            env={"NCCL_COMM_ID": "canary9:5000", "UCX_NET_DEVICES": "canary0", **without_squeue,
                 "PBS_JOBID": "4815162", "PBS_JOBNAME": "canaryjob", "PBS_QUEUE": "canaryq"})
    (work / "run" / "canary.txt").write_text(CANARY)
    trace, = (work / "run").rglob("*.trace")
    trace.write_bytes(trace.read_bytes() + CANARY.encode() * 10)
    perigee("anonymise", work / "run", "-o", "copy")
    assert publish(work / "run")["runs"][0]["page"]

    private = "4815162", Path.cwd().name, f" {host}."
    assert leaks("copy", *private) == leaks("site", *private) == set()
    for table, column in ("regions", "calls"), ("events", "count"), ("files", "opens"):
        before, after = ([row[column] for row in Run(run).table(table)]
                         for run in (work / "run", "copy"))
        assert before and sorted(before) == sorted(after)
    before, after = (perigee("export", run, "--format=perfetto", text=False, errors=None).stdout
                     for run in (work / "run", "copy"))
    assert len(after) == pytest.approx(len(before), rel=0.05) and b"read mesh as" in after


def test_no_term_of_the_dictionary_gets_out():
    terms = re.findall(r"^\| `(.*?)` \| text", perigee("metadata", "--dictionary").stdout, re.M)
    copy = copy_of(terms={**{term.replace("[]", "[0]").replace("*", "x"):
                             f"/canary/a b/x by canary1 on canaryhost for {term}"
                             for term in terms
                             if not term.startswith(("resource.node", "resource.rank"))},
                          "user.name": "canary1", "user.real_name": "Canary Two"})
    publish("run")
    assert len(terms) > 60 and leaks("copy") == leaks("site") == set()
    assert copy.terms()["system.cpu.model"] == "x by [removed] on [removed] for system.cpu.model"


def test_columns_that_are_unknown_or_private_are_not_copied():
    profile = Profile(1, terms=IDENTITY, pid=4815162, birth=4815162, later=CANARY)
    profile.add("heap", dict(hidden_by="/canary/app", missed=0, unfollowed=0))
    profile.add("modules", dict(path="/canary/libsolve.so", identity="ab12"))
    profile.add("warnings", dict(text="cannot write /canary/x.dat on 10.11.12.13"))
    profile.add("later_table", dict(text=CANARY))
    profile.term("later.term", CANARY)
    profile.write("run")
    perigee("anonymise", "run", "-o", "copy")
    assert leaks("copy", "4815162", "10.11") == set()
    assert Run("copy").stored("heap")[0]["hidden_by"] == "app"


def test_every_other_number_is_copied():
    """A column that declares nothing would be 0 in a copy."""
    sources = [*ROOT.glob("lib/format/*.c"), *ROOT.glob("lib/parts/*.c"),
               ROOT / "tools" / "model" / "sites.c"]
    columns = re.findall(r"\b(?:OPTIONAL_)?COLUMN\(\w+, (\w+), (?:\w*SIGNED|REAL)(?:,\s+(\w+))?\)",
                         "".join(path.read_text() for path in sources))
    assert {name for name, reveals in columns if reveals != "REVEALS_NOTHING"} \
        == {"pid", "birth", "trace"}


NAMES = {
    "solve [{/home/canary1/code/solve.c} {12,1}]": "solve [{solve.c} {12,1}]",
    "load /data/canary dir (old)/T=300/mesh.h5 twice": "load mesh.h5 twice",
    "copy /canary/a.h5 to ../canary/b.h5": "copy a.h5 to b.h5",
    "open canary/in.dat": "open in.dat", "list ~/canary/": "list [removed]",
    "scan canary7/case": "scan case", "visit /home/canary2": "visit [removed]",
    "enter /home/canary1/canary study.": "enter [removed].",
    "by CANARY1, run_canary1_b": "by [removed], run_[removed]_b",
    "on canaryhost": "on [removed]", "job4815162": "job[removed]",
    "mail canary2@site.org": "mail [removed]", "ask db.canary.gov:5432": "ask [removed]",
    "get s3://canary/canary/x.nc?canary=1 now": "get x.nc now",
    "to 10.1.2.3:80 and [fe80::1]": "to [removed] and [[removed]]",
    "login password=canary": "login password=***",
    **{name: name for name in (
        "I/O", "send/recv", "rate (GB/s)", "a / b", "Vector::operator/(double)", "add::face",
        "memcpy@GLIBC_2.14", "model.net", "water.com", "pass: forward", "step 481516200",
        "std::vector<int>::at(unsigned long) const", "halo.c:31")}}


def test_names_lose_only_what_is_private():
    assert [row["name"] for row in copy_of(NAMES).table()] == list(NAMES.values())


def test_job_named_after_a_function_does_not_hide_it():
    copy = copy_of(["MPI_Allreduce", "allreduce test"], {"scheduler.job_name": "allreduce"})
    assert set(copy.totals()) == {"MPI_Allreduce", "[removed] test"}


@pytest.mark.parametrize("job, name", [("barrier", "OpenMP end barrier"), ("wait", "OpenMP wait")])
def test_job_named_after_a_wait_does_not_turn_it_into_work(job, name):
    assert set(copy_of([name], {"scheduler.job_name": job}).totals()) == {name}


def test_command_line_keeps_options_numbers_and_files():
    words = {"/canary/ocean": "ocean", "canary": "[removed]", "-n": "-n", "64": "64",
             "--dt=1e-3": "--dt=1e-3", "--case=canary": "--case=[removed]", "nx=8": "nx=8",
             "-pc_type": "-pc_type", "canary.site": "[removed]", "../canary/out.xdmf": "out.xdmf",
             "canary/log.txt": "log.txt", "deck": "deck", "/canary/canary": "[removed]",
             "-I/canary": "-I[removed]", "-ucanary1": "-u[removed]", "-pCANARY22": "-p[removed]",
             "--pin": "--pin", "20261231": "[removed]", "4815162": "[removed]",
             "10.1.2.3": "[removed]", "canary==": "[removed]", "on": "on"}
    flags = "-O3 -march=native -std=c11 -fopenmp -DSITE=canary -I/canary -Wl,-rpath,/canary"
    terms = copy_of(terms={"run.command": " ".join(words), "run.input[0].path": "/canary/deck",
                           "run.launcher": "srun -pcanary ocean",
                           "build.compiler[0].flags": flags}).terms()
    assert shlex.split(terms["run.command"]) == list(words.values())
    assert terms["run.launcher"] == "srun" and leaks("copy") == set()
    assert shlex.split(terms["build.compiler[0].flags"])[:5] \
        == [*flags.split()[:4], "-DSITE=[removed]"]


def test_settings_stay_only_if_they_are_plain():
    kept = {"custom.ns/day": "3.5", "custom.restart": "on", "run.environment.OMP_STACKSIZE": "64M",
            "run.environment.OMP_PLACES": "{0:4},{4:4}", "run.environment.UCX_TLS": "rc,sm",
            "scheduler.scheduler_parameters.nodes": "4", "run.modules[0]": "cray-mpich/8.1.25.17",
            "application.version": "1.2.3.4"}
    dropped = {"custom.owner": "someone", "custom.uid": "1234", "custom.by canary1": "1",
               "custom.ticket": "4815162", "run.environment.NCCL_COMM_ID": "10.1.2.3:5000",
               "run.environment.MPICH_PORT_RANGE": "5000", "run.environment.SITE_RACK": "7",
               "run.environment.FI_TCP_IFACE": "ib0", "scheduler.scheduler_parameters.qos": "vip"}
    terms = copy_of(terms={**kept, **dropped}).terms()
    assert {key: terms[key] for key in {**kept, **dropped} if key in terms} == kept


def test_different_names_stay_different_across_ranks():
    seconds = {"/canary/a/small": 1, "/canary/b/small": 2, "small": 3, "small~2": 4}
    for rank, names in enumerate([list(seconds)[:2], list(seconds)[::-1]]):
        profile = Profile(20, rank, 2)
        for name in names:
            profile.call(0, name, seconds[name])
        profile.add("files", dict(path=f"/canary/processor{rank}/U", was_read=0, was_written=1))
        profile.add("files", dict(path="/canary/log", was_read=0, was_written=1))
        profile.write("run")
    perigee("anonymise", "run", "-o", "copy")
    pairs = {(row["name"], round(float(row["inclusive_s"]))) for row in Run("copy").table()}
    assert len(dict(pairs)) == len(pairs) == 4 and leaks("copy") == set()
    assert [[row["path"] for row in Run("copy").stored("files", rank)] for rank in (0, 1)] \
        == [["U", "log"], ["U~2", "log"]]


def write_history(experiment, days):
    """Of two regions that differ only by a folder, the second slows down on day 7."""
    for day in days:
        slow = 1.5 if day >= 7 else 1
        profile = Profile(1 + slow + day / 1e4, host="canaryhost", terms={
            **IDENTITY, "run.experiment": experiment, "application.vcs.revision": f"rev{day}"},
            start_ns=(1767225600 + day * 86400) * 10 ** 9)
        profile.call(0, "solve [{/canary/a/solve.c} {12,1}]", 1)
        profile.call(0, "solve [{/canary/b/solve.c} {12,1}]", slow)
        profile.write(path := f"{experiment.replace('/', '-')}-{day}")
        yield path


def test_a_site_has_one_name_for_each_thing():
    data = publish(*write_history("strong/small", range(12)), *write_history("weak/small", [1]),
                   *write_history("a/canary/big", [2]), *write_history("b/canary/big", [3]))
    assert leaks("site") == set()
    assert [series["benchmark"] for series in data["series"]] \
        == ["strong/small", "weak/small", "big", "big~2"]
    cause = data["series"][0]["changes"][0]["causes"][0]["region"]
    assert cause == "solve [{solve.c} {12,1}]~2"
    assert all(cause in Path("site", run["page"]).read_text() for run in data["runs"])
    later = publish(*write_history("c/canary/big", [13]))
    assert [run["page"] for run in later["runs"][:-1]] == [run["page"] for run in data["runs"]]


def test_anonymised_copy(tmp_path, without_squeue):  # noqa: F811
    home = tmp_path / "home" / "annsmith"
    work = home / "fusion study" / "shot77"
    work.mkdir(parents=True)
    shutil.copy(PROGRAMS / "record" / "ranks.c", work)
    (work / "in.dat").write_text("1")
    host = output("uname", "-n")
    perigee("cc", OPEN_MPI.cc, "-g", f"-I{home}", f"-I{work}", f"-Wl,-rpath,{home}/lib",
            work / "ranks.c", "-o", "app", cwd=work)
    perigee("run", "-o", tmp_path / "run", "--metadata", "user.name=annsmith",
            "--metadata", "user.email=ann@lab.example", "--metadata", f"by annsmith={host}",
            "--metadata", f"note=job 4815162 of annsmith on {host}, in {work}",
            "--metadata", "ns/day=3.5", "--environment", "SITE_*", "--",
            *OPEN_MPI.launch(2), "--host", f"{host}:2", work / "app", f"--in={work}/in.dat",
            f"--out={work}", "--tag", "nightjob-4815162", cwd=work,
            env={"PBS_JOBID": "4815162", "PBS_JOBNAME": "nightjob", "PBS_ACCOUNT": "grant99",
                 "PBS_QUEUE": "gpuqueue", "SITE_NODES": "rack[1-4]", "SITE_ID": "4815162",
                 "LD_LIBRARY_PATH": f"{home}/lib", **without_squeue})
    original, copy, before = Run("run"), Run("copy"), Run("run").contents()
    perigee("anonymise", "run", "-o", "copy")

    assert valid_xml("copy") and original.contents() == before
    identity = ["annsmith", "ann@", "fusion", "study", "shot77", "4815162", "nightjob", "grant99",
                "gpuqueue", "rack[", tmp_path.name, "/usr/", "/lib/", original.terms()["run.id"]]
    everything = b"\n".join(plain_contents("copy").values()).decode("latin-1")
    assert [word for word in identity if word in everything] == []
    words = set("".join(c if c.isalnum() or c == "-" else " " for c in " ".join(
        [*copy.terms().values(), *[p.name for p in copy.contents()]])).split())
    assert not words & {host, output("id", "-un")}
    for table in "regions", "messages":
        assert copy.table(table) == original.table(table)
    assert copy.table("sites") == [{**row, "file": "ranks.c"} for row in original.table("sites")]
    terms = copy.terms()
    assert terms["custom.ns/day"] == "3.5" and terms["run.environment.OMP_NUM_THREADS"] == "1"
    assert all(terms[key] == original.terms()[key] for key in
               ("run.elapsed_s", "system.memory", "run.input[0].checksum", "executable.build_id"))


def test_anonymised_nodes_keep_their_differences():
    write_run("run", [f"cedar{i}.lab.example" for i in range(5)],
              lambda host: {"system.cores": 8 if "3" in host else 16})
    perigee("anonymise", "run", "-o", "copy")
    assert valid_xml("copy")
    assert_nowhere("cedar", "copy")
    assert items(Run("copy").terms(), "resource.node", ".name") == [f"node{i}" for i in range(5)]
    assert [Run("copy").terms(rank)["system.cores"] for rank in (2, 3)] == ["16", "8"]


def test_recover_adds_no_identity_to_a_copy(record):  # noqa: F811
    shutil.copy(record.program, "app")
    execute("./app", env={"PERIGEE_OUTPUT": "run"})
    perigee("anonymise", "run", "-o", "copy")
    execute("git", "init", "-b", "anns-branch")
    execute("git", "-c", "user.name=Ann", "-c", "user.email=ann@example.org", "commit",
            "--allow-empty", "-m", "Start")
    perigee("recover", "copy")
    assert_nowhere("anns-branch", "copy")


def test_anonymise_overwrites_nothing(record):  # noqa: F811
    before = record().contents()
    assert "exists already" in perigee("anonymise", "run", "-o", "run", status=1).stderr
    assert Run().contents() == before and os.listdir() == ["run"]
