"""What the collectors find, against independent sources; and the record's shape and limits."""
import json
import os
import re
import resource
import shlex
import shutil
import time
import uuid
import zlib
from datetime import datetime
from pathlib import Path

import pytest

from record_support import (SCHEMA, find, items, output, record, valid_xml, write_run,  # noqa: F401
                            xmllint)
from support import (BUILD, OPEN_MPI, PROGRAMS, PYTHON, ROOT, Run, execute, link_flags, perigee,
                     require)

LAMMPS_INPUT = """units lj
lattice fcc 0.8
region box block 0 4 0 4 0 4
create_box 1 box
create_atoms 1 box
mass 1 1.0
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nve
run 5
"""


def seconds(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def build_id(path):
    found = re.search(r"Build ID: (\w+)", output("readelf", "-n", path))
    return found and found[1]


def checksum(path):
    return f"crc32:{zlib.crc32(Path(path).read_bytes()):08x}"


@pytest.fixture(scope="module")
def lammps(tmp_path_factory):
    require(shutil.which("lmp"), "LAMMPS")
    folder = tmp_path_factory.mktemp("lammps")
    (folder / "in.melt").write_text(LAMMPS_INPUT)
    (folder / "melt.log").write_text("left by an earlier run")
    before = time.time()
    perigee("run", "--", *OPEN_MPI.launch(2), "lmp", "-in", "in.melt", "-log", "melt.log",
            cwd=folder)
    run = Run(next(folder.glob("perigee-lmp-*")))
    run.span, run.common = (before, time.time()), run.terms()
    return run


def test_lammps_record_is_valid(lammps):
    root = valid_xml(lammps.path)
    assert (root.get("version"), root.get("complete")) == ("1", "true")
    assert "is valid" in perigee("metadata", lammps.path, "--check").stdout


def test_lammps_system(lammps):
    cpu = dict(map(str.strip, line.split(":", 1))
               for line in output("lscpu", env={"LC_ALL": "C"}).splitlines())
    places = [line.split(",") for line in output("lscpu", "-p=CORE,SOCKET").splitlines()
              if line[0] != "#"]
    memory = re.search(r"MemTotal: +(\d+)", Path("/proc/meminfo").read_text())[1]
    expected = {
        "os.name": output("uname", "-s"), "os.release": output("uname", "-r"),
        "os.version": output("uname", "-v"), "architecture": output("uname", "-m"),
        "machine": output("uname", "-n"), "page_size": output("getconf", "PAGESIZE"),
        "os.distribution": output("sh", "-c", '. /etc/os-release; echo "$PRETTY_NAME"'),
        "processors_per_node": len(places), "total_processors": len(places),
        "cores": len({core for core, _ in places}), "sockets": len({s for _, s in places}),
        "numa_nodes": cpu.get("NUMA node(s)"), "memory": int(memory) * 1024}
    if expected["architecture"] == "x86_64":
        expected.update({"cpu.vendor": cpu["Vendor ID"], "cpu.model": cpu["Model name"],
                         "virtualisation": cpu.get("Hypervisor vendor") == "KVM" and "KVM"})
        assert int(lammps.common["system.cpu.mhz"]) > 100
    caches = json.loads(output("lscpu", "--json", "--bytes", "--caches=LEVEL,TYPE,ONE-SIZE"))
    for i, cache in enumerate(caches["caches"]):
        expected.update({f"cache[{i}].level": cache["level"], f"cache[{i}].type": cache["type"],
                         f"cache[{i}].size": cache["one-size"]})
    expected = {f"system.{key}": str(value) for key, value in expected.items() if value}
    assert {key: lammps.common.get(key) for key in expected} == expected
    devices = [path.parts[4] for path in Path("/sys/class/net").glob("*/device/driver")]
    assert set(devices) <= {text.split()[0] for text in items(lammps.common, "system.network")}


def test_lammps_executable_and_libraries(lammps):
    terms, path = lammps.common, os.path.realpath(shutil.which("lmp"))
    assert [terms[f"executable.{key}"] for key in ("path", "size", "owner", "permissions")] \
        == output("stat", "-c", "%n %s %U %04a", path).split()
    assert seconds(terms["executable.modified"]) == pytest.approx(os.stat(path).st_mtime, abs=.002)
    assert terms["executable.build_id"] == terms["application.version"] == build_id(path)

    libraries = items(terms, "run.library", ".path")
    linked = re.findall(r"=> (/\S+)", output("ldd", path))
    assert linked and set(map(os.path.realpath, linked)) < set(map(os.path.realpath, libraries))
    assert len(set(libraries)) == len(libraries)
    if terms["run.mpi.version"].startswith("4."):  # MPI_Init opens it, and MPI_Finalize closes it
        assert any(library.endswith("/mca_pml_ob1.so") for library in libraries)
    i = next(i for i, library in enumerate(libraries) if library.endswith("/libc.so.6"))
    assert terms[f"run.library[{i}].version"] == "6"
    assert terms[f"run.library[{i}].build_id"] == build_id(libraries[i])
    assert "C++" in terms["application.languages"] and "MPI" in terms["application.paradigms"]


def test_lammps_run(lammps):
    terms, folder = lammps.common, lammps.path.parent
    expected = {
        "user.name": output("id", "-un"), "user.group": output("id", "-gn"),
        "application.name": "lmp", "run.name": lammps.path.name, "run.directory": str(folder),
        "run.command": "lmp -in in.melt -log melt.log",
        "run.launcher": "mpirun.openmpi -n 2 lmp -in in.melt -log melt.log",
        "run.processes": "2", "run.processes_per_node": "2", "run.threads_per_process": "1",
        "run.concurrency": "2", "run.job_completion_status": "completed", "run.exit_code": "0",
        "run.input[0].path": str(folder / "in.melt"), "run.input[0].size": str(len(LAMMPS_INPUT)),
        "run.input[0].checksum": checksum(folder / "in.melt"), "run.input[1].path": None,
        "run.environment.OMP_NUM_THREADS": "1", "run.environment.HOME": None,
        "run.mpi.library": "Open MPI", "run.mpi.thread_level": "MPI_THREAD_SINGLE",
        "run.mpi.version": re.search(r"\d+\.\d+\.\d+", output("mpirun.openmpi", "--version"))[0],
        "resource.node[0].name": output("uname", "-n"), "resource.node[0].ranks": "0-1",
        "data.tool.name": "Perigee", "data.metrics[0]": "time", "data.location": str(lammps.path),
        "scheduler.name": None, "user.email": None}
    assert {key: terms.get(key) for key in expected} == expected
    assert [terms["resource.file_system[0].mount"], terms["resource.file_system[0].type"]] \
        == output("findmnt", "-no", "TARGET,FSTYPE", "-T", folder).split()[-2:]
    assert uuid.UUID(terms["run.id"]).variant == uuid.RFC_4122
    start, end = seconds(terms["run.start"]), seconds(terms["run.end"])
    assert lammps.span[0] - 0.01 <= start < end <= lammps.span[1]
    assert float(terms["run.elapsed_s"]) == pytest.approx(end - start, abs=0.002)
    cpus = re.search(r"Cpus_allowed_list:\s*(\S+)", Path("/proc/self/status").read_text())[1]
    assert lammps.terms(1)["resource.rank[1].cpus_allowed"] == cpus
    assert lammps.terms(0)["resource.rank[0].pid"] != lammps.terms(1)["resource.rank[1].pid"]


@pytest.mark.parametrize("how", ["linked", "preloaded"])
def test_key_of_rank_1_needs_no_command(mpi, compiled, how):
    program = compiled("record/ranks.c", "-DSETS_KEY", *link_flags(mpi.build, how == "linked"),
                       compiler=mpi.cc)
    if how == "linked":
        execute(*mpi.launch(3), program, env={"PERIGEE_OUTPUT": "run"})
    else:
        mpi.profile(3, program)
    entries = {entry.get("name"): (entry.get("ranks"), entry.text)
               for entry in find(valid_xml(), "custom/entry")}
    assert entries == {"only on one": ("1", "from rank 1"), "solver": (None, "cg")}


def test_bare_preload_reads_the_executable_and_recover_adds_more(compiled):
    program = compiled("record/ranks.c", "-O2", compiler=OPEN_MPI.cc)
    OPEN_MPI.profile(1, program)
    root, version = valid_xml(), output("gcc", "-dumpfullversion")
    assert find(root, "executable/build_id")[0].text == build_id(program)
    assert [part.text for part in find(root, "build/compiler/*")] == ["GCC", version]

    perigee("metadata", "run", "--set", "application.version=7")
    perigee("recover", "run")
    terms = Run().terms()
    assert terms["build.compiler[0].version"] == version
    assert "-O2" in terms["build.compiler[0].flags"].split()
    assert items(terms, "build.file") == [str(PROGRAMS / "record" / "ranks.c")]
    assert (terms["application.languages"], terms["application.version"]) == ("C", "7")
    before = Run().contents()
    perigee("recover", "run")
    assert valid_xml() and Run().contents() == before


def test_checksum_stands_in_for_a_build_id(compiled):
    program = compiled("record/terms.c", "-Wl,--build-id=none", *link_flags())
    execute(program, env={"PERIGEE_OUTPUT": "run"})
    assert Run().terms()["executable.build_id"] == checksum(program)


def test_recover_does_not_describe_a_replaced_executable(record):  # noqa: F811
    shutil.copy(record.program, "app")
    execute("./app", env={"PERIGEE_OUTPUT": "run"})
    with open("app", "ab") as file:
        file.write(b"rebuilt")
    perigee("recover", "run")
    assert not items(Run().terms(), "build.file")


def test_library_starts_nothing_and_opens_no_socket(record):  # noqa: F811
    require(shutil.which("strace"), "strace")
    execute("strace", "-f", "-qq", "-o", "calls", "-e", "trace=%network,%process", record.program,
            env={"PERIGEE_OUTPUT": "run", "PERIGEE_HELPER": "off", "SLURM_JOB_ID": "5"})
    assert set(re.findall(r"^\d+ +(\w+)\(", Path("calls").read_text(), re.M)) \
        == {"execve", "exit_group"}
    assert Run().terms()["scheduler.job_id"] == "5"


def test_inputs(record):  # noqa: F811
    names = ["a b.dat", "option.dat", "named.dat", "piped.dat"]
    for name in names:
        Path(name).write_text(name)
    with open("piped.dat") as piped:
        terms = record("a b.dat", "--mesh=option.dat", "absent.dat", ".", stdin=piped,
                       env={"PERIGEE_INPUTS": "named.dat"}).terms()
    assert dict(zip(items(terms, "run.input", ".path"), items(terms, "run.input", ".checksum"))) \
        == {os.path.abspath(name): checksum(name) for name in names}


@pytest.mark.parametrize("size", ["3", None])
def test_users_input_does_not_get_the_size_of_another(record, size):  # noqa: F811
    Path("argument.dat").write_text("12345")
    if size:
        Path("mine.dat").write_text("123")
    terms = record("argument.dat", env={"PERIGEE_METADATA": "run.input[0].path=mine.dat"}).terms()
    assert (terms["run.input[0].path"], terms.get("run.input[0].size")) == ("mine.dat", size)
    assert terms["run.input[1].size"] == "5"


def test_command_sums_a_large_input(record):  # noqa: F811
    Path("large.dat").write_bytes(b"x" * (5 << 20))
    assert "run.input[0].checksum" not in record("large.dat").terms()
    perigee("recover", "run")
    assert Run().terms()["run.input[0].checksum"] == checksum("large.dat")


def test_limits_and_modules(record):  # noqa: F811
    def limit():
        resource.setrlimit(resource.RLIMIT_STACK, (4 << 20, 4 << 20))
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    terms = record(preexec_fn=limit, env={"LOADEDMODULES": "gcc/12:fftw/3.3"}).terms()
    assert (terms["run.limits.stack"], terms["run.limits.memory"]) == (str(4 << 20), str(1 << 30))
    assert items(terms, "run.modules") == ["gcc/12", "fftw/3.3"]


def test_script_under_an_interpreter():
    Path("model.py").write_text("import ctypes; ctypes.CDLL(None).perigee_metadata(b'a', b'1')\n"
                                "import ssl")
    perigee("run", "-o", "run", "--", PYTHON, "-u", "model.py")
    terms = Run().terms()
    assert terms["application.name"] == "model.py"
    assert terms["run.input[0].path"] == os.path.abspath("model.py")
    assert any("libssl" in path for path in items(terms, "run.library", ".path"))


def test_threads():
    perigee("run", "-o", "run", "--", PYTHON, "-c", "import ctypes, threading\n"
            "def work(): ctypes.CDLL(None).perigee_metadata(b'a', b'1')\n"
            "work()\nfor _ in 1, 2: threading.Thread(target=work).start()")
    terms = Run().terms()
    assert (terms["application.paradigms"], terms["run.threads_per_process"]) == ("pthreads", "3")


def test_failure_is_recorded():
    perigee("run", "-o", "run", "--", PYTHON, "-c", "raise SystemExit(7)", status=7)
    terms = Run().terms()
    assert (terms["run.job_completion_status"], terms["run.exit_code"]) == ("failed", "7")
    assert valid_xml() and "rank 0" in terms["run.error_messages[0]"]


# ---- Bad input ----

def test_markup_survives(record):  # noqa: F811
    text = "<a b=\"c\">&amp; ]]> 'q' \\ , \t\r\n é 日本 🙂 "
    run = record("text", "<key> & \"é\"", text, env={"OMP_PLACES": text})
    assert find(valid_xml(), "custom/entry")[0].text == text
    assert run.terms()["custom.<key> & \"é\""] == run.terms()["run.environment.OMP_PLACES"] == text
    words = output("sh", "-c", "printf '%s|' " + run.terms()["run.command"], text=False,
                   errors=None)
    assert words.decode().endswith(f"|text|<key> & \"é\"|{text}|")


@pytest.mark.parametrize("bad", [b"\x01", b"\x1b", b"\x7f", b"\xff", b"\xc0\x80", b"\xed\xa0\x80",
                                 b"\xef\xbf\xbe", b"\xef\xbf\xbf", b"\xf4\x90\x80\x80", b"\xc2\x9b",
                                 b"\xe2\x82"])
def test_bad_bytes_are_spelled_out(record, bad):  # noqa: F811
    os.mkdir(b"in" + bad)
    execute(record.program, "text", b"k" + bad, b"v" + bad, cwd=b"in" + bad,
            env={"PERIGEE_OUTPUT": os.path.abspath("run")})
    spelled = "".join(f"\\x{byte:02x}" for byte in bad)
    entry = find(valid_xml(), "custom/entry")[0]
    assert (entry.get("name").lower(), entry.text.lower()) == ("k" + spelled, "v" + spelled)
    assert bad not in perigee("metadata", "run", text=False, errors=None).stdout


@pytest.mark.parametrize("piece", ["x", "é", "<", "://", "key=", "'", "a:", "a@"])
def test_megabyte_command_line_is_visibly_cut(record, piece):  # noqa: F811
    word = piece * (100_000 // len(piece.encode()))
    command = record(*[word] * 11).terms()["run.command"]
    kept, cut = re.fullmatch(r"(.*) \[cut: (\d+) more bytes\]", command).groups()
    quoted = shlex.quote(word).replace("'\"'\"'", "'\\''")
    whole = " ".join([str(record.program), *[quoted] * 11])
    assert 65000 < len(command.encode()) <= 65536 and whole.startswith(kept)
    assert len(kept.encode()) + int(cut) == len(whole.encode())


def test_command_line_is_masked_before_it_is_cut(record):  # noqa: F811
    command = record("--password", "x" * 100_000, "last").terms()["run.command"]
    assert shlex.split(command)[1:] == ["--password", "***", "last"]


# ---- The schema and the dictionary ----

def test_schema_file_is_current():
    assert SCHEMA.read_text() == perigee("metadata", "--schema").stdout
    assert (BUILD / "share" / "perigee" / "run.xsd").read_text() == SCHEMA.read_text()


@pytest.mark.parametrize("old, new", [
    (">completed<", ">finished<"), ("<processes>1<", "<processes>many<"),
    ("<processes>1<", "<processes>-1<"), ("<processes>1<", "<processes>1.5<"),
    (r"<start>\d+", "<start>yesterday"), ("Z</start>", "</start>"),
    ("<run>", "<run><colour>red</colour>"), ("<run>", "<run>text"), ("<user>", '<user age="3">'),
    ("urn:perigee:run", "urn:other"), ('version="1" ', ""), ('version="1" ', 'version="2" '),
    ('ranks="0"', 'ranks="first"'), ('<entry name="clock"', "<entry"),
    ("<run>.*</run>", ""),
    ("</run>", "</run><run/>"), ("<processes>", '<processes origin="guess">')])
def test_schema_rejects(record, old, new):  # noqa: F811
    path = record().path / "run.xml"
    text, count = re.subn(old, new, path.read_text(), count=1, flags=re.S)
    assert count == 1
    path.write_text(text)
    xmllint(path, status=3)
    assert "run/run.xml" in perigee("metadata", "run", "--check", status=1).stderr


@pytest.mark.parametrize("old, new", [(">3</entry>", ">three</entry>"),
                                      ("<processes>", "<processes>2</processes><processes>")])
def test_check_finds_what_a_schema_cannot(record, old, new):  # noqa: F811
    path = record("integer", "steps", "3").path / "run.xml"
    path.write_text(path.read_text().replace(old, new))
    assert re.search(r"line \d+", perigee("metadata", "run", "--check", status=1).stderr)


AGREED_TERMS = """user.{name,group,real_name,email}
application.{name,version,languages,paradigms,description}
application.vcs.{system,revision,branch,dirty}
executable.{path,size,modified,owner,permissions,build_id}
build.compiler[].{name,version,flags} build.{time,host,os,file[],library[]}
run.{id,experiment,name,start,end,elapsed_s,command,directory,launcher,processes}
run.{threads_per_process,processes_per_node,concurrency,job_completion_status,exit_code,signal}
run.{error_messages[],environment.*,modules[]} run.input[].{path,size,modified,checksum}
run.library[].{path,version,build_id} run.mpi.{library,version,standard,thread_level}
run.limits.{stack,memory}
scheduler.{name,version,job_id,job_name,queue,account,scheduler_parameters.*}
scheduler.queue_contents[].{job_id,status,nodes,hours_running}
system.{machine,architecture,processors_per_node,sockets,cores,numa_nodes,total_processors}
system.os.{name,release,version,distribution} system.cpu.{vendor,model,mhz,governor}
system.cache[].{level,type,size} system.{memory,page_size,network[],accelerator[],virtualisation}
resource.node[].{name,ranks} resource.rank[].{pid,cpus_allowed,memories_allowed}
resource.file_system[].{mount,type} data.tool.{name,version}
data.{settings.*,metrics[],clock,location,contact,trial_id} custom.{*}"""


def dictionary():
    return dict(re.findall(r"^\| `(.*?)` \| (\w+)", perigee("metadata", "--dictionary").stdout,
                           re.M))


def test_dictionary_has_every_agreed_term():
    agreed = {prefix + name for prefix, names in re.findall(r"(\S+)\{(\S+)\}", AGREED_TERMS)
              for name in names.split(",")}
    assert len(agreed) > 100 and agreed <= set(dictionary())


def test_dictionary_page_is_current():
    page = (ROOT / "docs" / "dictionary.md").read_text()
    assert page.endswith("\n\n" + perigee("metadata", "--dictionary").stdout)


def test_example_in_the_manual_is_valid():
    os.mkdir("run")
    page = (ROOT / "docs" / "record.md").read_text()
    Path("run/run.xml").write_text(re.search("```xml\n(.*?)```", page, re.S)[1])
    assert valid_xml() and "only on nid07342" in perigee("metadata", "run").stdout


def test_every_term_can_be_set_written_and_read(record):  # noqa: F811
    samples = dict(text="some text", integer="12", number="1.5", boolean="true",
                   time="2020-02-29T01:02:03Z", status="killed")
    wanted = {pattern.replace("[]", "[0]").replace("*", "x"): samples[kind]
              for pattern, kind in dictionary().items()
              if not pattern.startswith(("resource.node", "resource.rank"))}
    run = record()
    perigee("metadata", "run", *[f"--set={key}={value}" for key, value in wanted.items()])
    assert valid_xml() and wanted.items() <= run.terms().items()


# ---- Many nodes ----

def node_terms(memory):
    terms = {"system.os.name": "Linux", "system.cpu.model": "Model 9", "system.memory": memory,
             "system.processors_per_node": 128, "system.cores": 64, "system.sockets": 2}
    return {**terms, **{f"system.cache[{i}].size": 32768 << i for i in range(4)}}


def test_odd_node_of_10000_stands_out():
    hosts = [f"nid{i:05}" for i in range(1, 10001)]
    write_run("run", hosts, lambda host: node_terms(2 ** (37 if host == "nid07342" else 38)))
    perigee("recover", "run")
    root = valid_xml()
    assert os.path.getsize("run/run.xml") < 1_000_000
    assert [node.attrib for node in find(root, "resource/node")] \
        == [{"name": "nid[00001-10000]", "ranks": "0", "shift": "1"}]
    assert [(memory.get("nodes"), int(memory.text)) for memory in find(root, "system/memory")] \
        == [(None, 2 ** 38), ("nid07342", 2 ** 37)]
    assert find(root, "system/total_processors")[0].text == str(128 * 10000)
    shown = perigee("metadata", "run").stdout
    assert [line.split()[:2] for line in shown.splitlines() if "only on nid07342" in line] \
        == [["system.memory", str(2 ** 37)]]
    assert len(shown.splitlines()) < 100


def test_odd_node_shows_among_slight_differences():
    """Like nodes reserve slightly different amounts of memory."""
    write_run("run", [f"n{i}" for i in range(40)],
              lambda host: node_terms(2 ** 37 if host == "n30" else 2 ** 38 - int(host[1:]) * 4096))
    assert "only on n30" in perigee("metadata", "run").stdout


def test_node_names_survive_the_short_form():
    hosts = ["n8", "n9", "n10", "n012", "n011", "login", "a1.site", "a2.site", "a3.other",
             "x1c0s7b0n0", "x1c0s7b0n1", "7", "8", "n12345678901234", "n12345678901235"]
    run = write_run("run", hosts, lambda host: node_terms(1024), ranks_per_node=3)
    perigee("recover", "run")
    assert valid_xml() and items(run.terms(), "resource.node", ".name") == hosts
    assert items(run.terms(), "resource.node", ".ranks") \
        == [f"{3 * i}-{3 * i + 2}" for i in range(len(hosts))]
    assert [run.terms(rank)[f"resource.rank[{rank}].cpus_allowed"] for rank in (0, 22, 44)] \
        == ["0", "1", "2"]
