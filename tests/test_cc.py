"""perigee cc: the stamp reaches the run, and the build is otherwise the compiler's."""
import os
import re
import shutil
import time
from datetime import datetime
from pathlib import Path

import pytest

from record_support import items, output, valid_xml
from support import OPEN_MPI, PERIGEE, PROGRAMS, Run, execute, perigee, require

SOURCES = {
    "main.c": "int part(void);\nint main(void) { return part(); }\n",
    "part.c": "int part(void) { return 0; }\n",
    "main.cpp": '#include <string>\nextern "C" int part();\n'
                "int main() { return part() + std::string().size(); }\n",
    "main.f90": "program main\n  interface\n    integer function part() bind(c)\n"
                "    end function\n  end interface\n  if (part() /= 0) stop 1\nend program\n"}
GIT = ["git", "-c", "user.name=Ann", "-c", "user.email=ann@example.org"]


@pytest.fixture(autouse=True)
def sources(in_empty_directory, monkeypatch):
    monkeypatch.delenv("SOURCE_DATE_EPOCH", raising=False)
    for name, text in SOURCES.items():
        Path(name).write_text(text)


def commit():
    require(shutil.which("git"), "git")
    execute(*GIT, "init", "-b", "trial")
    execute(*GIT, "add", *SOURCES)
    execute(*GIT, "commit", "-m", "Start")
    return output("git", "rev-parse", "HEAD")


def terms_of(program):
    shutil.rmtree("run", ignore_errors=True)
    perigee("run", "-o", "run", "--", program)
    valid_xml()
    return Run().terms()


def flags_of(terms):
    return [flags.split() for flags in items(terms, "build.compiler", ".flags")]


def files_of(terms):
    return sorted(os.path.relpath(path) for path in items(terms, "build.file"))


@pytest.mark.parametrize("options", ["", "-flto", "-ffunction-sections -Wl,--gc-sections -w"])
@pytest.mark.parametrize("cc, compiler, source, languages", [
    ("gcc", "gcc", "main.c", "C"), ("clang", "clang", "main.c", "C"),
    ("gcc", "g++", "main.cpp", "C, C++"), ("clang", "clang++", "main.cpp", "C, C++"),
    ("gcc", "gfortran", "main.f90", "C, Fortran")])
def test_make(cc, compiler, source, languages, options):
    require(shutil.which(compiler), compiler)
    revision, began = commit(), int(time.time())
    Path("Makefile").write_text(
        "app: main.o libpart.a\n\t$(MAIN) $(CFLAGS) main.o -L . -l part -o $@\n"
        f"main.o: {source}\n\t$(MAIN) $(CFLAGS) -O1 -c $<\n"
        "libpart.a: part.o\n\tar rcs $@ $<\npart.o: CPPFLAGS = -O3 -DN=4 -MMD\n")
    execute("make", f"CC={PERIGEE} cc {cc}", f"MAIN={PERIGEE} cc {compiler}", f"CFLAGS={options}")
    execute("strip", "app")
    assert Path("part.d").read_text() == "part.o: part.c\n"
    terms = terms_of("./app")
    assert options.split() + ["-O1"] in flags_of(terms)
    assert options.split() + ["-O3", "-DN=4"] in flags_of(terms)
    assert files_of(terms) == [source, "part.c"]
    version = output(compiler, "--version").splitlines()[0]
    assert version in items(terms, "build.compiler", ".version")
    expected = {"application.languages": languages, "application.version": revision,
                "application.vcs.revision": revision, "application.vcs.branch": "trial",
                "application.vcs.dirty": "false", "application.vcs.source": "stamp",
                "build.host": output("uname", "-n"), "build.os": output("uname", "-sr"),
                "build.library[0]": os.path.abspath("libpart.a")}
    assert {key: terms.get(key) for key in expected} == expected
    built = datetime.strptime(terms["build.time"], "%Y-%m-%dT%H:%M:%S%z").timestamp()
    assert began <= built <= time.time()


@pytest.mark.parametrize("linker", ["gold", "lld"])
def test_other_linkers(linker):
    require(shutil.which(f"ld.{linker}"), linker)
    perigee("cc", "gcc", "-c", "part.c")
    perigee("cc", "gcc", f"-fuse-ld={linker}", "-Wl,--gc-sections", "-s", "main.c", "part.o")
    assert files_of(terms_of("./a.out")) == ["main.c", "part.c"]


def test_stamp_of_a_shared_library():
    perigee("cc", "gcc", "-O3", "-shared", "-fPIC", "part.c", "-o", "libpart.so")
    perigee("cc", "gcc", "main.c", "-L.", "-lpart", "-Wl,-rpath,$ORIGIN")
    terms = terms_of("./a.out")
    assert files_of(terms) == ["main.c", "part.c"] and "build.library[0]" not in terms


def test_cmake():
    require(shutil.which("cmake") and shutil.which("gfortran"), "CMake and gfortran")
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(p C CXX Fortran)\n"
        "add_library(part STATIC part.c)\nforeach(kind c cpp f90)\n"
        "add_executable(${kind} main.${kind})\ntarget_link_libraries(${kind} part)\nendforeach()\n")
    result = execute("cmake", "-B", "out", "-DCMAKE_BUILD_TYPE=Release",
                     env={"CC": f"{PERIGEE} cc gcc", "CXX": f"{PERIGEE} cc g++",
                          "FC": f"{PERIGEE} cc gfortran"})
    assert result.stdout.count("identification is GNU") == 3 and "failed" not in result.stdout
    execute("cmake", "--build", "out")
    for kind in "c", "cpp", "f90":
        terms = terms_of(f"out/{kind}")
        assert files_of(terms) == [f"main.{kind}", "part.c"]
        assert ["-O3", "-DNDEBUG"] in flags_of(terms)


def test_stamp_is_read_under_a_bare_preload():
    perigee("cc", OPEN_MPI.cc, "-O2", "-s", PROGRAMS / "record" / "ranks.c", "-o", "app")
    OPEN_MPI.profile(1, "./app")
    assert "<flags>-O2 -s</flags>" in Path("run/run.xml").read_text()


def test_revision_is_that_of_the_build_else_of_the_work_tree():
    first = commit()
    Path("part.c").write_text(SOURCES["part.c"] + "\n")
    perigee("cc", "gcc", "main.c", "part.c", "-o", "stamped")
    execute("gcc", "main.c", "part.c", "-o", "plain")
    second = commit()

    def vcs(program):
        terms = terms_of(program)
        return [terms[f"application.vcs.{key}"] for key in ("revision", "dirty", "source")]
    assert vcs("./stamped") == [first, "true", "stamp"]
    assert vcs("./plain") == [second, "false", "work tree"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_source_date_epoch_gives_identical_binaries(compiler):
    require(shutil.which(compiler), compiler)
    for folder in map(Path.absolute, [Path("one"), Path("another")]):
        folder.mkdir()
        shutil.copy("main.c", folder)
        shutil.copy("part.c", folder)
        command = ["cc", compiler, "-g", f"-ffile-prefix-map={folder}=.", f"-I{folder}/include"]
        options = dict(cwd=folder, env={"SOURCE_DATE_EPOCH": 86400 * 365, "PWD": folder})
        perigee(*command, "-c", folder / "part.c", **options)
        perigee(*command, "main.c", "part.o", "-o", "app", **options)
    assert Path("one/app").read_bytes() == Path("another/app").read_bytes()
    terms = terms_of("one/app")
    assert terms["build.time"] == "1971-01-01T00:00:00Z" and "build.host" not in terms


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("line", [
    "--version", "-E part.c", "-M part.c", "-S -o - part.c", "-fsyntax-only broken.c", "",
    "-c broken.c", "-Wall -c warns.c", "main.c", "absent.c", "-c part.c -o /dev/null",
    "-Werror -x c main.c part.c", "-c main.c part.c", "-shared -fPIC part.c -o lib.so",
    "-static -Wl,--fatal-warnings main.c part.c", "@words"])
def test_output_status_and_files_are_the_compilers(compiler, line):
    require(shutil.which(compiler), compiler)
    Path("broken.c").write_text("int main(void) { return }")
    Path("warns.c").write_text("void f(void) { int unused; }")
    Path("words").write_text('-c "part.c"\n-o "a b.o"')
    os.mkdir("tmp")
    before, seen = set(os.listdir()), []
    for prefix in [], [PERIGEE, "cc"]:
        result = execute(*prefix, compiler, *line.split(), status=None, env={"TMPDIR": "tmp"})
        made = set(os.listdir()) - before
        seen.append((result.returncode, result.stdout, re.sub(r"tmp/\S+", "", result.stderr), made,
                     os.listdir("tmp")))
        for name in made:
            os.unlink(name)
    assert seen[0] == seen[1]


def test_missing_compiler():
    assert "cannot run no-such-cc" in perigee("cc", "no-such-cc", "-c", "part.c", status=127).stderr


def test_compiler_behind_a_cache():
    Path("ccache").write_text('#!/bin/sh\nexec "$@"\n')
    Path("ccache").chmod(0o755)
    perigee("cc", "./ccache", "gcc", "-O2", "main.c", "part.c")
    assert items(terms_of("./a.out"), "build.compiler", ".name") == ["gcc"]


def test_hardening_is_kept():
    protection = {"x86_64": "-fcf-protection", "aarch64": "-mbranch-protection=standard"}
    command = ["gcc", protection[output("uname", "-m")], "-shared", "-nostdlib", "part.c"]

    def hardening(*prefix):
        execute(*prefix, *command)
        return re.findall(r"(?:GNU_STACK|feature:).*", output("readelf", "-Wnl", "a.out"))
    assert len(hardening()) == 2 and hardening(PERIGEE, "cc") == hardening()
