"""Credentials stay out of a run, and identity out of its anonymised copy."""
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from record_support import (items, output, plain_contents, record, valid_xml,  # noqa: F401
                            write_run)
from support import OPEN_MPI, PROGRAMS, PYTHON, ROOT, Run, execute, perigee

SECRET = "Zq7plantedXw9"
ARGUMENTS = [f"--password={SECRET}", "--api-key", SECRET, f"--db.password=a {SECRET}", "-token",
             SECRET, "--db.passwd", SECRET, f"postgres://ann:{SECRET}@db/runs",
             f"https://{SECRET}@git/repo", f"https://ann:a/{SECRET}@site/",
             "--secret", "-" + SECRET,
             f"https://site/data?id=3&access_token={SECRET}", "-u", f"ann:{SECRET}",
             f"Authorization: Bearer {SECRET}", f'{{"clientSecret": "{SECRET}"}}',
             "-var", "password", SECRET, f"AWS_SECRET_ACCESS_KEY={SECRET}", f"password:/{SECRET}",
             f"ghp_{SECRET}0123456789", f"app --password '{SECRET} b'", f"--pass={SECRET}",
             "text", "db_password", SECRET, "tau", "source", f"ftp://ann:{SECRET}@site"]
VARIABLES = {"UNLISTED": SECRET, "AWS_SECRET_ACCESS_KEY": SECRET, "OMP_API_TOKEN": SECRET,
             "SLURM_JWT": SECRET, "OMPI_MCA_my_password": SECRET, "MY_APP_KEY": SECRET,
             "UCX_PROXY": f"http://ann:{SECRET}@proxy:3128", "SLURM_JOB_ID": "5",
             "SLURM_JOB_NAME": f"token={SECRET}", "PERIGEE_METADATA": f"secret={SECRET}",
             "PERIGEE_ENVIRONMENT": "MY_*,SLURM_*,PERIGEE_*,OMPI_*"}


@pytest.fixture
def without_squeue():
    Path("squeue").symlink_to(shutil.which("false"))
    return {"PATH": f"{os.getcwd()}:{os.environ['PATH']}"}


def assert_nowhere(word, run):
    assert [path for path, data in plain_contents(run).items() if word.encode() in data] == []
    for command in (["metadata", "--all"], ["report"], ["report", "--format=json"],
                    ["export", "--format=json"], ["export", "--format=peri"],
                    ["export", "--format=tau-metadata"]):
        assert word not in perigee(*command, run).stdout


def test_secret_is_in_no_file_of_an_mpi_run(without_squeue):
    perigee("cc", OPEN_MPI.cc, "-g", f"-DAPI_TOKEN={SECRET}", "-D", f"DB_PASSWORD=\"{SECRET}\"",
            f"-DPASS={SECRET}", PROGRAMS / "record" / "ranks.c", "-o", "app")
    assert SECRET.encode() not in Path("app").read_bytes()
    variables = {k: v for k, v in VARIABLES.items() if not k.startswith("SLURM_JOB")}
    result = perigee("run", "-o", "run", "--metadata", f"apiKey={SECRET}", "--",
                     *OPEN_MPI.launch(2), "-x", f"SITE_TOKEN={SECRET}", "./app", *ARGUMENTS,
                     env={**variables, **without_squeue})
    Path("more").write_text(f"password = {SECRET}\n")
    perigee("metadata", "run", "--merge", "more", "--set", f"data.contact=x://a:{SECRET}@b")
    assert SECRET not in result.stderr
    assert_nowhere(SECRET, "run")
    terms = Run().terms()
    assert terms["run.environment.MY_APP_KEY"] == terms["custom.apiKey"] == "***"
    assert terms["run.environment.UCX_PROXY"] == "http://***@proxy:3128"


def test_secret_is_in_no_file_of_a_linked_run(record):  # noqa: F811
    record(*ARGUMENTS, env=VARIABLES)
    assert_nowhere(SECRET, "run")


def test_secret_is_not_in_the_image_of_a_killed_run():
    execute(PYTHON, "-c", "import ctypes, os; ctypes.CDLL(None).perigee_begin(b'a'); "
            "os.kill(os.getpid(), 9)", *ARGUMENTS[:-6], status=-9,
            env={**VARIABLES, "LD_PRELOAD": OPEN_MPI.preload, "PERIGEE_OUTPUT": "run"})
    assert Run().images()
    assert_nowhere(SECRET, "run")


@pytest.mark.parametrize("line", [
    "--preconditioner ilu --precondition=jacobi -ksp_type gmres",
    "--pass 2 --sig 0.5 -var sig 1e-3 --max-token=64 --auth off --key=3",
    "--secretion-rate 3000 --passes 1000 --keyword abc --author ann --bypass cache",
    "--no-auth in.dat --ask-password --verbose --use-token -n 4",
    "--password-file creds.txt --key-dir=/etc/keys",
    "pw.x -in scf.in -x API_TOKEN ./app -DUSE_AUTH main.c",
    "https://site:8080/a@b s3://bucket/key git@site:repo.git a:b key=value"])
def test_ordinary_arguments_stay(record, line):  # noqa: F811
    terms = record(*line.split(), "sh -c " + line).terms()
    assert shlex.split(terms["run.command"])[1:-1] == line.split()


def test_environment_is_allow_listed(record):  # noqa: F811
    env = {"OMP_PROC_BIND": "close", "MESH_SIZE": "64", "MESHED": "no", "EDITOR": "ed"}

    def recorded(run):
        return {name for name in env if f"run.environment.{name}" in run.terms()}
    assert recorded(record(env=env)) == {"OMP_PROC_BIND"}
    assert recorded(record(env={**env, "PERIGEE_ENVIRONMENT": "MESH_*,EDITOR"}, name="wider")) \
        == {"OMP_PROC_BIND", "MESH_SIZE", "EDITOR"}


def test_manual_has_the_allow_list():
    source = (ROOT / "lib" / "metadata" / "collect_environment.c").read_text()
    table = (ROOT / "docs" / "privacy.md").read_text().split("|---|---|\n")[1].split("\n\n")[0]
    assert re.findall("`(.*?)`", table) \
        == re.search(r"allowed\[\] =(.*?);", source, re.S)[1].replace('"', "").split()


def test_anonymised_copy(tmp_path, without_squeue):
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
