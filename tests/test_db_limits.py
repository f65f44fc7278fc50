"""perigee db with large runs, full disks and a server across TCP."""
import filecmp
import os
import re
import resource
import signal
from pathlib import Path

import pytest

from db_support import TABLES, File, contents, make_run
from scripting import play
from support import BUILD, PERIGEE, execute, messages, perigee, start, wait_until

MIB = 1 << 20
LOOPBACK = "127.0.0.1"


def with_trace(run, mib):
    """The database never looks into a trace. These bytes cannot be compressed."""
    Path(run, "trace").mkdir()
    block = os.urandom(MIB + 1)
    with open(f"{run}/trace/rank-000000-00000001.trace", "wb") as file:
        for _ in range(mib):
            file.write(block)
    return run


def peak_mib(database, *words):
    result = execute("/usr/bin/time", "-f", "%M", PERIGEE, "db", "--db", database.location, *words,
                     env={"ASAN_OPTIONS": "quarantine_size_mb=1"})
    return int(result.stderr.split()[-1]) / 1024


def test_memory_does_not_grow_with_a_runs_files(database):
    peaks = []
    for number, (name, mib) in enumerate([("small", 16), ("large", 96)], 1):
        with_trace(make_run(name, number), mib)
        peaks.append([peak_mib(database, "add", name),
                      peak_mib(database, "get", number, "-o", f"{name}-copy"),
                      peak_mib(database, "remove", number)])
        [trace] = Path(name).rglob("*.trace")
        assert filecmp.cmp(trace, f"{name}-copy/trace/{trace.name}", shallow=False)
    assert all(large - small < 24 for small, large in zip(*peaks)), peaks


def test_a_stored_trace_is_the_same_trace_even_from_behind_links(database, script):
    play(script, "begin solve; end solve", env={"PERIGEE_TRACE": "on"})
    before = contents("run")
    [trace] = Path("run").rglob("*.trace")
    trace.rename("far")
    trace.symlink_to(Path("far").resolve())
    os.rename("run/trace", "scratch")
    os.symlink("../scratch", "run/trace")
    assert "left out" not in database.db("add", "run").stderr
    database.db("get", "db:1", "-o", "copy")
    assert contents("copy") == before
    for run in "run", "db:1":
        perigee("export", run, "--format=perfetto", "-o", f"{run}.out",
                env={"PERIGEE_DB": database.location})
    assert b"solve" in Path("db:1.out").read_bytes()
    assert filecmp.cmp("db:1.out", "run.out", shallow=False)


# ---- A file ----

def test_removing_a_run_gives_its_space_back():
    database = File("runs.db")
    database.add(with_trace(make_run("old"), 24), with_trace(make_run("new", 3), 2))
    database.db("remove", "db:1")
    assert 2 * MIB < os.path.getsize("runs.db") < 3 * MIB
    assert database.sql("PRAGMA integrity_check") == [["ok"]]
    database.db("get", "db:2", "-o", "copy")
    assert contents("copy") == contents("new")


def test_a_file_that_cannot_grow_says_why_and_stays_whole():
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4 * MIB, 4 * MIB))

    database = File("runs.db")
    database.add(make_run("first"))
    before = database.everything()
    result = database.db("add", with_trace(make_run("large", 3), 12), status=1, preexec_fn=limit)
    assert messages(result) == ["perigee: runs.db: disk I/O error: File too large"]
    assert database.names() == ["first"] and database.everything() == before


def test_a_file_that_cannot_be_opened_says_why():
    Path("folder").mkdir()
    assert "Is a directory" in File("folder").db("add", make_run("run"), status=1).stderr


# ---- A server ----

def seconds_to_keepalive(port):
    """Of the connections to a port, by the kernel's table."""
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return [int(row[5][3:], 16) / os.sysconf("SC_CLK_TCK") for row in rows
            if row[2] == f"0100007F:{port:04X}" and row[5].startswith("02:")]


def test_a_waiting_writer_watches_its_server_and_tells_of_its_loss(server):
    holder = server.new_database()
    holder.add(make_run("first"))
    counts = [holder.count(table) for table in TABLES]
    url = server.url("postgres", host=LOOPBACK) + holder.query
    with holder.holding("LOCK records IN SHARE MODE") as is_waiting:
        writer = start(PERIGEE, "db", "--db", url, "add", make_run("second", 3))
        wait_until(is_waiting)
        assert max(wait_until(lambda: seconds_to_keepalive(server.port))) <= 60
        holder.sql("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted")
        error = writer.communicate()[1]
    assert writer.returncode == 1 and error.count("\n") == 1
    assert f"postgresql://{LOOPBACK}:{server.port}/postgres: " in error and "terminating" in error
    assert [holder.count(table) for table in TABLES] == counts


def test_libpq_loads_beside_an_openssl_that_is_too_old_for_it(server):
    config = dict(re.findall(r'#define LIBPQ_(\w+) "(.*)"', (BUILD / "config.h").read_text()))
    headers = execute("objdump", "-p", "{DIRECTORY}/{SONAME}".format(**config)).stdout
    openssl = re.search(r"NEEDED +(libssl\S+)", headers)[1]
    Path("old.c").write_text("int old;")
    Path("old.map").write_text("OLD { global: old; };")
    execute("gcc", "-shared", "old.c", f"-Wl,-soname,{openssl},--version-script=old.map")
    database = server.new_database()
    url = server.url("postgres", host=LOOPBACK) + database.query
    env = {"LD_PRELOAD": "./a.out", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    File(url).db("add", make_run("run"), env=env)
    File(url).db("get", "db:1", "-o", "copy", env=env)
    assert contents("copy") == contents("run")


def test_a_parameter_that_libpq_lacks_is_told_of(server):
    error = File(server.url("postgres") + "?of_a_later_version=1").db("list", status=1).stderr
    assert re.search(r"a parameter that libpq \d\d does not know", error)


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "UTF8"])
def test_a_servers_own_settings_change_nothing(server, encoding):
    name = f"in_{encoding.lower()}"
    for statement in [f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}'"] + [
            f"ALTER DATABASE {name} SET {setting}" for setting in (
                "bytea_output = escape", "extra_float_digits = -5", "client_encoding = LATIN1",
                "default_transaction_isolation = serializable")]:
        server.new_database().sql(statement)
    odd, plain = File(server.url(name)), File("runs.db")
    with_trace(make_run("run", 1 / 3), 1)
    for database in odd, plain:
        database.add("run", "--name", "é€" * 60)
    assert odd.runs("run.name=" + "é€" * 60) == plain.runs() != []
    odd.db("get", "db:1", "-o", "copy")
    assert contents("copy") == contents("run")
