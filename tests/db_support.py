"""Databases for the tests, reached by each engine's own client."""
import contextlib
import csv
import glob
import io
import itertools
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

from support import execute, perigee, require, start, wait_until
from synthetic import Profile

PASSWORD = "s3cr@t/Zq7"
TABLES = "runs", "figures", "regions", "terms", "records", "pieces"


def make_run(path, seconds=2, terms=None, ranks=1, region="solve", **process):
    """The region takes half of the time on rank 0, and a quarter on the others."""
    for rank in range(ranks):
        profile = Profile(seconds, rank, ranks, {"application.name": "app", **(terms or {})},
                          **process)
        profile.call(0, region, seconds / (4 if rank else 2), calls=3)
        profile.write(path)
    return path


def make_mpi_run(path, work, memory_mib=100, sent=0, counted=None, terms=None, **process):
    """Each rank works for its number of seconds, and then waits for the slowest in a barrier."""
    for rank, seconds in enumerate(work):
        profile = Profile(max(work), rank, len(work), {"application.name": "app", **(terms or {})},
                          peak_resident_kib=round(memory_mib * 1024), **process)
        solve = profile.call(0, "solve", seconds)
        profile.call(0, "MPI_Barrier", max(work) - seconds, sent=sent)
        for name, value in (counted or {}).items():
            counter = profile.add("counters", dict(name=name, estimated=0))
            for node in 0, solve:
                profile.add("counts", dict(node=node, counter=counter, value=value))
        profile.write(path)
    return path


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() if path.is_file() else None
            for path in Path(folder).rglob("*")}


class Database:
    def __init__(self, location):
        self.location = location

    def db(self, *arguments, **options):
        return perigee("db", "--db", self.location, *arguments, **options)

    def add(self, *arguments):
        return self.db("add", *arguments).stdout.split()

    def runs(self, *conditions):
        action = "search" if conditions else "list"
        return json.loads(self.db(action, "--format=json", *conditions).stdout)["runs"]

    def names(self, *conditions):
        return [run["name"] for run in self.runs(*conditions)]

    def count(self, table):
        return int(self.sql(f"SELECT count(*) FROM {table}")[0][0])


class File(Database):
    def sql(self, statement):
        with contextlib.closing(sqlite3.connect(self.location, isolation_level=None)) as database:
            return [["" if cell is None else str(cell) for cell in row]
                    for row in database.execute(statement)]

    def blob(self, data):
        return f"x'{data.hex()}'"

    def everything(self):
        return Path(self.location).read_bytes()


class OnServer(Database):
    def __init__(self, server, name):
        super().__init__(server.url(name))
        self.server = server

    def sql(self, statement):
        out = execute(self.server.programs / "psql", "-X", "-q", "-t", "--csv", "-c", statement,
                      self.location, env={"PGCLIENTENCODING": "UTF8"}).stdout
        return list(csv.reader(io.StringIO(out)))

    def blob(self, data):
        return f"decode('{data.hex()}', 'hex')"

    def everything(self):
        dump = execute(self.server.programs / "pg_dump", "-n", self.schema, self.location).stdout
        return [line for line in dump.splitlines() if "restrict " not in line]  # a random key

    @contextlib.contextmanager
    def holding(self, statement):
        """Commits the statement at the end. Gives a test for someone's waiting for that."""
        holder = start(self.server.programs / "psql", "-X", "-q", "-t", self.location, stdin=-1)
        holder.stdin.write(f"BEGIN; {statement}; SELECT 'held';\n")
        holder.stdin.flush()
        assert any("held" in line for line in holder.stdout)
        try:
            yield lambda: self.count("pg_locks WHERE NOT granted")
        finally:
            holder.communicate("COMMIT;\n")


class Server:
    """A PostgreSQL of the tests' own, on a private socket and on loopback, that asks for a
    password. TEST_POSTGRESQL names the folder of other programs than Debian's."""

    def __init__(self):
        folder = os.environ.get("TEST_POSTGRESQL", "/usr/lib/postgresql/*/bin")
        found = sorted(glob.glob(f"{folder}/initdb"))
        require(found, "postgresql")
        self.programs = Path(found[-1]).parent
        self.folder = Path(tempfile.mkdtemp(prefix="perigee-pg-"))
        self.numbers = itertools.count()
        (self.folder / "password").write_text(PASSWORD)
        options = dict(cwd=self.folder)
        if os.getuid() == 0:  # which it refuses to run as
            options.update(user="nobody", group="nogroup", extra_groups=[])
            for path in self.folder, self.folder / "password":
                shutil.chown(path, "nobody")
        execute(self.programs / "initdb", "--no-sync", "-U", "owner", "-A", "scram-sha-256",
                "-E", "UTF8", "--no-locale", "--pwfile=password", "data", **options)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.process = start(self.programs / "postgres", "-D", "data", "-F", "-k", self.folder,
                             "-p", self.port, "-c", "listen_addresses=127.0.0.1",
                             stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
        wait_until(lambda: execute(self.programs / "pg_isready", "-d", self.url("postgres"),
                                   status=None).returncode == 0)

    def url(self, name, user="owner", password=PASSWORD, host=None):
        host = quote(str(host or self.folder), safe="")
        return f"postgresql://{user}:{quote(password, safe='')}@{host}:{self.port}/{name}"

    def new_database(self):
        """A schema of its own, which is far quicker to make than a database."""
        database = OnServer(self, "postgres")
        database.schema = f"test{next(self.numbers)}"
        database.sql(f"CREATE SCHEMA {database.schema}")
        database.query = f"?options=-csearch_path%3D{database.schema}"
        database.location += database.query
        return database

    def stop(self):
        self.process.send_signal(signal.SIGQUIT)  # at once, with no checkpoint
        self.process.wait()
        shutil.rmtree(self.folder)
