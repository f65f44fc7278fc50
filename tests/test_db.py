"""perigee db, on SQLite and on a real PostgreSQL."""
import contextlib
import gzip
import json
import os
import signal
import sqlite3
from pathlib import Path

import pytest

from db_support import PASSWORD, TABLES, File, contents, make_run
from support import OPEN_MPI, PERIGEE, execute, perigee, require, start, wait_until

NASTY = "Bob'); DROP TABLE runs; -- \"?\" $1 %_\\ é"
LARGE = 12 << 20  # several statements, and more than SQLite's cache


def test_get_gives_back_every_byte(database):
    make_run("run", ranks=2)
    Path("run/notes/deeper/empty folder").mkdir(parents=True)
    Path("run/notes/empty").touch()
    Path(os.fsdecode(b"run/odd \xff'\n")).write_bytes(os.urandom((2 << 20) + 1))
    for number in range(70):
        Path(f"run/notes/{number}").write_bytes(bytes([0, number]))
    before = contents("run")
    Path("private").write_text("not to be shared")
    Path("run/link").symlink_to("../private")
    assert "link is neither" in database.db("add", "run", "--experiment=e", "--include=.").stderr
    database.db("get", "db:1", "-o", "copy")
    assert contents("copy") == before
    assert "exists already" in database.db("get", "db:1", status=1).stderr


def test_get_stays_inside_its_target_and_notices_damage(database, tmp_path):
    database.add(make_run("run"), "--name=../named")
    Path("here").mkdir()
    database.db("get", "1", cwd="here")
    assert os.listdir("here") == ["run-1"]
    before = contents(".").keys()
    database.sql(f"UPDATE pieces SET bytes = {database.blob(b'other')}")
    assert "damaged" in database.db("get", "1", "-o", "here/out", status=1).stderr
    for path in "../escaped", "a/../../escaped", f"{tmp_path}/escaped", "..":
        database.sql(f"UPDATE pieces SET path = {database.blob(path.encode())}")
        assert "outside the run" in database.db("get", "1", "-o", "here/out", status=1).stderr
    assert contents(".").keys() == before


def test_adding_again_changes_only_what_is_new(database):
    assert database.add(make_run("a"), make_run("b", 3), "--experiment=first") == ["db:1", "db:2"]
    counts = [database.count(table) for table in TABLES]
    os.rename("a", "moved")
    assert database.add("moved") == ["db:1"]
    assert [database.count(table) for table in TABLES] == counts
    assert database.names("run.experiment=first") == ["a", "b"]
    assert database.add("db:2", "--experiment=second") == ["db:2"]
    assert database.db("list", "app", "second", "--format=ids").stdout == "db:2\n"
    assert "app / first: 1 run" in database.db("list").stdout
    database.db("get", "db:2", "-o", "copy")
    assert contents("copy") == contents("b")


def test_remove_is_all_or_nothing_and_ids_are_not_used_again(database):
    assert "absent" in database.db("add", "absent", make_run("a"), status=1).stderr
    assert "no run db:7" in database.db("remove", "db:1", "db:7", status=1).stderr
    assert database.names() == ["a"]
    database.db("remove", "db:1")
    assert [database.count(table) for table in TABLES] == [0] * len(TABLES)
    assert database.add("a") == ["db:2"]


def test_search(database):
    day = 86400 * 10**9  # 10**18 ns is 2001-09-09T01:46:40
    for number, (name, ranks, model, size, version) in enumerate([
            ("a", 2, "AMD EPYC 7763", "9", "1.1"), ("b", 10, "Intel 100%", "10", "1.10"),
            ("c", 9, "amd epyc", "100", "2")]):
        make_run(name, ranks, ranks=ranks, start_ns=10**18 + number * day, terms={
            "system.cpu.model": model, "custom.size": size, "custom.version": version,
            "system.memory": ranks << 30, "run.modules[0]": "gcc", "run.modules[1]": f"mpi-{name}",
            **({"application.vcs.dirty": True} if name == "a" else {})})
    database.add("c", "a", "b")
    for conditions, expected in {
            "run.processes>=9": "bc", "run.processes>9": "b", "run.processes<10": "ac",
            "run.processes<=2": "a", "run.processes=1e1": "b", "run.processes != 9": "ab",
            "run.elapsed_s=2": "a", "system.memory>8G": "bc", "system.cpu.model~EPYC": "ac",
            "system.cpu.model~%": "b", "system.cpu.model~_": "", "system.cpu.model=AMD": "",
            "system.cpu.model<a": "ab", "custom.size>9": "bc", "size<=10": "ab", "version=1.1": "a",
            "run.start=2001-09-10": "b", "run.start<=2001-09-10": "ab", "run.start>2001-09-10": "c",
            "run.modules[]=mpi-b": "b", "run.modules[0]=mpi-b": "", "run.modules[1]~-c": "c",
            "application.vcs.dirty!=true": "bc", "resource.node[].name=n0": "abc",
            "resource.rank[].pid=10": "b", "run.experiment=default": "abc",
            "application.name=app,run.processes>=9,system.cpu.model~EPYC": "c"}.items():
        assert "".join(database.names(*conditions.split(","))) == expected, conditions
    assert "not a term" in database.db("search", "run.proceses=2", status=1).stderr
    assert database.db("list", "--top=1", "--format=ids").stdout == "db:1\n"


@pytest.mark.parametrize("words", [
    "search run.processes", "search run.processes>many", "search run.start<soon", "search =1",
    "search application.vcs.dirty=maybe", "search", "show", "remove all", "get 1 2", "copy",
    "list --record-only", "add --set run.processes=x", "add --db=", "forget",
    "add --include=../x", "add --include=/x", "add --include=x --record-only"])
def test_wrong_usage(words):
    perigee("db", *words.split(), env={"PERIGEE_DB": "runs.db"}, status=2)
    assert not os.listdir()


def test_names_full_of_quotes_and_sql(database):
    long = os.urandom(20000).hex()
    make_run("run", region="x'); DELETE FROM regions; --\\xff", terms={"custom.long": long})
    database.add("run", "--application", NASTY, "--experiment", NASTY, "--name", NASTY,
                 "--set", f"it's ?={NASTY}")
    database.add(make_run("plain"))
    for condition in (f"application.name={NASTY}", f"run.name~{NASTY[3:]}", f"it's ?={NASTY}",
                      f"long={long}"):
        assert database.names(condition) == [NASTY]
    assert database.names("run.name=' OR '1'='1") == database.names(f"long={long[:-1]}") == []
    assert database.db("list", NASTY, NASTY, "--format=ids").stdout == "db:1\n"
    assert database.sql("SELECT application, experiment FROM runs WHERE id = 1") == [[NASTY] * 2]
    assert "x'); DELETE FROM regions; --\\xff" in database.db("show", "db:1").stdout


def test_summaries_in_plain_sql(database):
    database.add(make_run("run", 8, ranks=2, terms={"custom.size": 64}))
    [row] = database.sql(
        "SELECT runs.ranks, whole_s, calls, exclusive_s, max_exclusive_s, terms.number FROM runs "
        "JOIN regions ON regions.run_id = id JOIN terms ON terms.run_id = id "
        "WHERE regions.name = 'solve' AND key = 'custom.size' AND cycles IS NULL")
    assert list(map(float, row)) == pytest.approx([2, 8, 3, (4 + 2) / 2, 4, 64])
    assert database.sql("SELECT application, experiment, runs FROM experiments") == [
        ["app", "default", "1"]]


def test_the_manual_names_every_column():
    database = File("runs.db")
    database.add(make_run("run"))
    manual = (Path(__file__).parent.parent / "docs/database.md").read_text()
    for table in *TABLES, "experiments", "perigee_schema":
        for name in table, *(row[1] for row in database.sql(f"PRAGMA table_info({table})")):
            assert f"`{name}`" in manual


def test_a_record_alone_and_its_profiles_later(database):
    make_run("run", ranks=1)
    database.add("run", "--record-only", "--contact=desk@example.org", "--identifier=tape 7")
    [run] = database.runs("data.trial_id=tape 7")
    assert (run["has_profiles"], run["ranks"], database.count("regions")) == (0, 1, 0)
    error = perigee("report", "--db", database.location, "db:1", status=1).stderr
    assert "ask desk@example.org" in error and "tape 7" in error
    database.db("get", "db:1", "-o", "record")
    assert os.listdir("record") == ["run.xml"]
    perigee("metadata", "--check", "record")

    assert database.add("run") == database.add("run", "--record-only", "--name=n") == ["db:1"]
    assert [run["has_profiles"] for run in database.runs("data.trial_id=tape 7")] == [1]
    database.db("get", "db:1", "-o", "whole")
    assert contents("whole") == contents("run")


def test_readers_take_stored_runs(database):
    database.add(make_run("run", ranks=3), "--experiment=given later")
    Path("scratch").mkdir()
    env = {"PERIGEE_DB": database.location, "TMPDIR": "scratch"}
    assert perigee("export", "db:1", env=env).stdout == perigee("export", "run").stdout
    assert "solve" in perigee("report", "db:1", "--view=flat", env=env).stdout
    assert "given later" in perigee("metadata", "db:1", env=env).stdout
    assert "db add db:1" in perigee("metadata", "db:1", "--set=a=b", env=env, status=1).stderr
    assert "no run db:2" in perigee("report", "db:2", env=env, status=1).stderr
    perigee("anonymise", "db:1", "-o", "anonymous", env=env)
    assert not os.listdir("scratch")
    reader, writer = os.pipe()
    os.close(reader)
    perigee("export", "db:1", "--format=json", env=env, stdout=writer, status=-signal.SIGPIPE)
    os.close(writer)
    wait_until(lambda: not os.listdir("scratch"))


def test_copy_there_and_back(server):
    first, shared, last = File("first.db"), server.new_database(), File("last.db")
    first.add(make_run("a", 1 / 3, ranks=2), make_run("c", 7), "--experiment", NASTY)
    first.add(make_run("b", 5), "--record-only", "--contact=me", "--identifier=7")
    for _ in range(2):
        first.db("copy", "--to", shared.location)
    assert shared.runs() == first.runs()
    shared.db("copy", "--to", last.location, "run.name!=c")
    assert last.db("show", "1", "--top=all").stdout == first.db("show", "1", "--top=all").stdout
    last.db("get", "1", "-o", "copy")
    assert contents("copy") == contents("a")
    assert last.add("a", "b") == ["db:1", "db:2"]


def test_eight_writers_at_once_on_a_new_database(database):
    make_run("common")
    writers = [start(PERIGEE, "db", "--db", database.location, "add", "common",
                     *(make_run(f"r{writer}-{i}", 10 + 3 * writer + i) for i in range(3)))
               for writer in range(8)]
    results = [writer.communicate() for writer in writers]
    assert [writer.returncode for writer in writers] == [0] * 8, results
    assert len({out.split()[0] for out, _ in results}) == 1
    assert sorted(database.names()) == sorted(path.name for path in Path().iterdir()
                                              if path.is_dir())
    assert [database.count(table) for table in ("records", "pieces", "regions")] == [25, 25, 50]


@contextlib.contextmanager
def last_table_held(database):
    """Keeps a writer from finishing. Gives a test for its being half-way."""
    if isinstance(database, File):
        with contextlib.closing(sqlite3.connect(database.location)) as connection:
            connection.execute("CREATE TRIGGER slow AFTER INSERT ON records BEGIN SELECT count(*) "
                               "FROM (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) "
                               "SELECT i FROM n); END")
        yield lambda: os.path.getsize(database.location) > LARGE // 2
        database.db("list")  # it is Perigee's reader that meets the journal
        database.sql("DROP TRIGGER slow")
        return
    with database.holding("LOCK records IN SHARE MODE") as is_waiting:
        yield is_waiting


def test_a_writer_killed_half_way_leaves_nothing(database):
    database.add(make_run("first"))
    counts = [database.count(table) for table in TABLES]
    Path(make_run("large", 3), "data").write_bytes(bytes(LARGE))
    with last_table_held(database) as is_half_way:
        writer = start(PERIGEE, "db", "--db", database.location, "add", "large",
                       "--include=data")
        try:
            wait_until(is_half_way)
        finally:
            writer.kill()
        assert writer.wait() == -signal.SIGKILL
    assert [database.count(table) for table in TABLES] == counts
    database.db("get", *database.add("large", "--include=data"), "-o", "copy")
    assert contents("copy") == contents("large")


def test_the_default_needs_no_set_up_and_other_files_are_left_alone(tmp_path):
    env = {"HOME": tmp_path, "XDG_DATA_HOME": ""}
    assert "db add makes one" in perigee("db", "list", env=env, status=1).stderr
    perigee("db", "add", make_run("run"), env=env)
    assert File(".local/share/perigee/runs.db").names() == ["run"]
    Path("thesis").write_text("words " * 100)
    assert "thesis: file is not a database" in File("thesis").db("add", "run", status=1).stderr
    assert Path("thesis").read_text() == "words " * 100
    inside = File("run/inside.db")
    assert inside.add("run", "--include=.") == ["db:1"] and inside.count("pieces") == 1


def test_access_is_postgresqls(server):
    database = server.new_database()
    database.add(make_run("a"))
    database.sql(f"CREATE ROLE guest LOGIN PASSWORD 'g'; GRANT USAGE ON SCHEMA {database.schema} "
                 f"TO guest; GRANT SELECT ON ALL TABLES IN SCHEMA {database.schema} TO guest")
    guest = File(server.url("postgres", "guest", "g") + database.query)
    guest.db("get", "db:1", "-o", "copy")
    assert "permission denied" in guest.db("add", make_run("b", 3), status=1).stderr
    database.sql(f"GRANT INSERT ON ALL TABLES IN SCHEMA {database.schema} TO guest")
    guest.add("b")
    assert "permission denied" in guest.db("remove", "db:1", status=1).stderr
    assert guest.names() == ["a", "b"]


def test_no_password_is_printed(server):
    make_run("run")
    good = server.url("postgres")
    place = good.split("@")[1]
    for url in (server.url("postgres", password="wrongZq7"), server.url("absent"),
                f"postgresql://owner:{PASSWORD}@{place}", f"postgresql://owner:12/Zq7@{place}",
                f"postgresql://owner:Zq7%zz@{place}", f"postgresql://{place}?password=Zq7",
                f"postgresql://owner:a Zq7@{place}", f"postgre://owner:Zq7@{place}",
                f"host={server.folder} password=Zq7"):
        tries = [["db", "add", "run", "--db", url]]
        if "://" in url:
            tries += [["report", url], ["db", "list", f"--bd={url}"], ["db", "show", url]]
        for words in tries:
            result = perigee(*words, status=None, env={"PERIGEE_DB": "runs.db"})
            assert result.returncode and "Zq7" not in result.stdout + result.stderr, words
    assert os.listdir() == ["run"]


def test_run_stores_as_it_goes_and_keeps_no_password(server):
    database = server.new_database()
    result = perigee("run", "-o", "run", "--environment=PERIGEE_*", "--db", "--", "/bin/true",
                     database.location, "postgres://u:1/Zq7 Zq7@h/d",
                     env={"PERIGEE_DB": database.location})
    assert "it is db:1" in result.stderr and "not a setting" not in result.stderr
    assert database.names("run.environment.PERIGEE_DB~://***@", "run.command~://***@") == ["run"]
    database.db("get", "db:1", "-o", "copy")
    assert contents("copy") == contents("run")
    texts = [gzip.decompress(data) if path.suffix == ".gz" else data
             for path, data in contents("copy").items() if data]
    assert "Zq7" not in f"{result.stderr} {texts} {database.sql('SELECT * FROM terms')}"


def test_a_database_that_fails_does_not_fail_the_job():
    result = perigee("run", "-o", "run", "--db", "/dev/null/runs.db", "/bin/false", status=1)
    assert "is not stored" in result.stderr
    perigee("run", "-o", "run", "--db", "/dev/null/runs.db", "/bin/true")
    assert File("runs.db").add("run") == ["db:1"]


def test_waiting_for_the_database_can_be_interrupted():
    File("runs.db").add(make_run("first"))
    with contextlib.closing(sqlite3.connect("runs.db", isolation_level=None)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        job = start(PERIGEE, "run", "-o", "run", "--db", "runs.db", "/bin/true")
        assert "the profile is in" in job.stderr.readline()
        wait_until(lambda: job.terminate() or job.poll() is not None)
    assert job.returncode == 0 and File("runs.db").names() == ["first"]
    assert "cut short: signal 15" in job.stderr.read()


def test_run_inside_a_launcher_stores_once(compiled):
    require(OPEN_MPI.preload.exists(), "a build for Open MPI")
    ring = compiled("mpi/ring.c", compiler=OPEN_MPI.cc)
    execute(*OPEN_MPI.launch(3), PERIGEE, "run", "-o", "run", "--db", "runs.db", "--", ring)
    assert File("runs.db").sql("SELECT ranks_read, status FROM runs") == [["3", "completed"]]
    assert json.loads(perigee("report", "--db=runs.db", "db:1", "--format=json").stdout)


def test_the_command_starts_without_the_engines():
    libraries = execute("ldd", PERIGEE).stdout
    assert "libxml2" in libraries and "libpq" not in libraries and "sqlite" not in libraries
