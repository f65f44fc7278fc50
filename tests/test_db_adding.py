"""What `db add` takes from a folder, and that adding again never makes a stored run worse."""
import gzip
import os
import shutil
from pathlib import Path

import pytest

from db_support import File, contents, make_run
from scripting import play
from support import perigee
from synthetic import Profile, table


def stored_files(database, name="db:1"):
    shutil.rmtree("copy", ignore_errors=True)
    database.db("get", name, "-o", "copy")
    return contents("copy")


def write_files(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.fixture
def trace(script):
    play(script, "begin solve; end solve", env={"PERIGEE_TRACE": "on"})
    [path] = Path("run").rglob("*.trace")
    return path


def test_a_run_in_the_working_folder_leaves_the_users_files_out(database):
    private = [".env", "input/mesh", "trace/mine.trace", "terms/contract.gz", "live/feed",
               "earlier/rank-000000.prof.gz", "ranks-table/x"]
    write_files({f"job/{name}": "made-up" for name in private})
    result = perigee("run", "--trace", "-o", ".", "--db", database.location, "--", "true",
                     cwd="job")
    assert "not the run's own: .env, earlier, input and 4 more" in result.stderr
    files = {path: data for path, data in contents("job").items() if data not in (None, b"made-up")}
    assert {path: data for path, data in stored_files(database).items() if data} == files
    assert Path("run.xml") in files


def test_the_subfolders_of_a_large_run_are_its_own():
    for rank in 0, 1000:
        Profile(1, rank, 1001).write()
    write_files({"run/terms/0a/0a1b2c3d4e5f.gz": "terms", "run/inner-launch": "launch",
                 "run/trace/ranks-001000/rank-001000-0000abcd.trace": "trace"})
    database = File("runs.db")
    database.add("run")
    assert stored_files(database) == contents("run")


def test_other_files_are_stored_by_name(database):
    own = contents(make_run("run")).keys()
    write_files({f"run/{name}": name for name in ("notes", "notes2", "in/a", "in/b", "out/x/y")})
    assert "cannot include run/absent" in database.db("add", "run", "--include=absent",
                                                      status=1).stderr
    database.add("run", "--include=./notes", "--include=in/a", "--include=out/")
    assert sorted(map(str, stored_files(database).keys() - own)) == [
        "in", "in/a", "notes", "out", "out/x", "out/x/y"]


def test_adding_a_poorer_copy_takes_nothing_away(database, trace):
    write_files({"run/notes": "first thoughts"})
    database.add("run", "--include=notes", "--experiment=kept")
    files, listing, whole = contents("run"), database.runs(), trace.read_bytes()
    for damaged in whole[:-10], b"", whole[:-1] + bytes([whole[-1] ^ 1]), whole + bytes(100):
        trace.write_bytes(damaged)
        assert f"keeps its own trace/{trace.name}" in database.db("add", "run").stderr
    write_files({"run/notes": "other thoughts, and longer"})
    assert "notes" in database.db("add", "run", "--include=notes").stderr
    shutil.rmtree("run/trace")
    os.remove("run/notes")
    assert "updated" not in database.db("add", "run").stderr
    write_files({"run/notes/now a folder": ""})
    database.add("run", "--include=notes")
    database.add("run", "--record-only")
    assert stored_files(database) == files and database.runs() == listing


def test_two_partial_copies_make_a_whole_run(database, trace):
    write_files({"run/a": "a", "run/b": "b"})
    files, whole = contents("run"), trace.read_bytes()
    trace.write_bytes(whole[:-10])
    database.add("run", "--include=a")
    trace.write_bytes(whole)
    assert "is updated" in database.db("add", "run", "--include=b").stderr
    assert stored_files(database) == files


def test_names_of_functions_are_gained_and_never_lost(database):
    def add_with_names(**addresses):
        sites = [dict(identity="id", address=address, function=name, file="", line=0)
                 for name, address in addresses.items()]
        Path("run/symbols.gz").write_bytes(
            gzip.compress(f"perigee-symbols\t1\n{table('sites', sites)}@end\n".encode()))
        database.add("run")
        return {name for [name] in database.sql("SELECT name FROM regions")}

    profile = Profile(3)
    profile.add("modules", dict(path="/absent/app", identity="id"))
    for address in 16, 32:
        profile.region(f"app+{address:#x}", kind="function", module=0, address=address)
        profile.call(0, f"app+{address:#x}", 1)
    profile.tables["regions"][0].update(module=0, address=0)
    profile.write()
    assert add_with_names(solve=16) >= {"solve", "app+0x20"}
    assert add_with_names(sweep=32) >= {"solve", "sweep"}
    os.remove("run/symbols.gz")
    write_files({"run/notes": ""})
    database.add("run", "--include=notes")
    assert database.count("regions WHERE name IN ('solve', 'sweep')") == 2


def test_refiling_a_run_without_profiles_keeps_its_files(database):
    perigee("export", make_run("whole"), "--format=peri", "-o", "record.xml")
    perigee("import", "record.xml", "-o", "run")
    write_files({"run/notes": "where the profiles went"})
    database.add("run", "--include=notes")
    database.add("run", "--record-only", "--name=renamed")
    assert database.names() == ["renamed"] and stored_files(database) == contents("run")


def test_a_fetched_record_can_be_refiled(database):
    database.add(make_run("run"), "--record-only")
    stored_files(database)
    assert database.add("copy", "--name=renamed") == ["db:1"]
    assert database.names() == ["renamed"]


def test_copying_again_keeps_what_the_target_has_gained(database, trace):
    mine = File("mine.db")
    database.add("run", "--experiment=curated")
    files = contents("run")
    shutil.rmtree("run/trace")
    mine.add("run", "--experiment=draft", "--set=mesh=fine")
    assert "keeps its own run.experiment" in mine.db("copy", "--to", database.location).stderr
    assert database.names("run.experiment=curated", "mesh=fine") == ["run"]
    assert stored_files(database) == files
