import hashlib
import shutil

import pytest

from support import BUILD, MPICH, OPEN_MPI, PROGRAMS, execute, link_flags, require


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """compiled(source, *flags, compiler=...) builds a program of tests/programs, once."""
    folder = tmp_path_factory.mktemp("programs")

    def build(source, *flags, compiler="gcc"):
        require(shutil.which(compiler), compiler)
        source = PROGRAMS / source
        key = hashlib.sha1(repr((source, flags, compiler)).encode()).hexdigest()[:8]
        program = folder / key / source.stem
        if not program.exists():
            program.parent.mkdir(exist_ok=True)
            execute(compiler, "-g", "-O1", "-pthread", f"-I{BUILD}/include", source, *flags,
                    "-o", program, cwd=program.parent)
        return program

    return build


@pytest.fixture(params=[OPEN_MPI, MPICH], ids=lambda mpi: mpi.name)
def mpi(request):
    """Runs a test once on each MPI."""
    require(request.param.preload.exists(), f"a build for {request.param.name}")
    return request.param


@pytest.fixture
def script(compiled):
    return compiled("regions/script.c", *link_flags())


@pytest.fixture(params=["mapped", "copied"])
def image(request):
    """Runs a test once on each way of keeping the live image. Gives the settings for it."""
    return {"PERIGEE_IMAGE": request.param, "PERIGEE_OUTPUT": "run"}
