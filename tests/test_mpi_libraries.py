"""MPIs that Debian does not have, each played by a stand-in in front of one that it has."""
import pytest

from mpi_support import MpiRun, only, other_library, profiled
from support import MPICH, OPEN_MPI, execute, messages


@pytest.mark.parametrize("text, name, version", [
    ("Open MPI v5.0.0rc12, package: Open MPI user1@host1 Distribution, ident: 5.0.0rc12",
     "Open MPI", "5.0.0rc12"),
    ("MPICH Version:\t4.0.2\nMPICH Release date:\tThu Apr  7 12:34:45 CDT 2022", "MPICH", "4.0.2"),
    ("MPICH Version:      4.2.3\nMPICH ABI:          16:3:4", "MPICH", "4.2.3"),
    ("MPI VERSION    : CRAY MPICH version 8.1.28.29 (ANL base 3.4a2)\nMPI BUILD INFO : Wed Nov 15",
     "CRAY MPICH", "8.1.28.29"),
    ("MVAPICH2 Version      :\t2.3.7\nMVAPICH2 Release date :\tWed March 02", "MVAPICH2", "2.3.7"),
    ("MVAPICH Version:        4.1\n", "MVAPICH", "4.1"),
    ("Intel(R) MPI Library 2021.17 for Linux* OS\n", "Intel(R) MPI Library", "2021.17"),
    ("Intel(R) MPI Library 2019 Update 4 for Linux* OS\n", "Intel(R) MPI Library", "2019.4"),
    ("Open MPI v3.1.0, package: IBM Spectrum MPI, ident: 10.03.01.00rtm0, repo rev: 1",
     "IBM Spectrum MPI", "10.03.01.00rtm0"),
    ("Open MPI v10.3.1.03rtm0, package: IBM Spectrum MPI, ident: IBM Spectrum MPI",
     "IBM Spectrum MPI", "10.3.1.03rtm0"),
    ("FUJITSU MPI Library 4.0.0 (4.0.1fj4.0.0)", "FUJITSU MPI Library", "4.0.0"),
    ("HPE HMPT 2.23  08/26/20 02:59:48-root", "HPE HMPT", "2.23"),
    ("An MPI\nof 2024", "An MPI", ""),
], ids=lambda value: value[:16])
@only(MPICH)
def test_the_name_and_version(mpi, compiled, text, name, version):
    """Started without a launcher, which is quicker."""
    execute(*other_library(mpi, compiled), compiled("mpi/starts.c", compiler=mpi.cc), 0,
            env={"VERSION_TEXT": text, "PERIGEE_OUTPUT": "run"})
    terms = MpiRun().terms()
    assert (terms["run.mpi.library"], terms.get("run.mpi.version", "")) == (name, version)


@only(OPEN_MPI)
def test_a_large_count_type_is_not_asked_for_its_small_envelope(mpi, compiled):
    program = compiled("mpi/messages.c", compiler=mpi.cc)
    run = profiled(mpi, 3, *other_library(mpi, compiled), program, "freed_objects")
    run.assert_messages({(0, 1): (2, 8), (1, 2): (2, 16), (2, 0): (2, 24)})


@only(OPEN_MPI)
@pytest.mark.parametrize("name", ["MPI_Allgather_f08ts", "MPI_Allgather_FTS"])
def test_fortran_calls_that_take_descriptors(mpi, compiled, name):
    binding = compiled("mpi/descriptors.F90", f"-DNAME={name}", "-DLIBRARY", "-shared", "-fPIC",
                       compiler=mpi.fortran)
    program = compiled("mpi/descriptors.F90", f"-DNAME={name}", as_mpi_library(binding),
                       compiler=mpi.fortran)
    run = profiled(mpi, 1, program)
    assert run.result.stdout == "21\n"
    assert run.figures(0) == {"MPI_Allgather": (2, 12 + 20, 12 + 20)}


def as_mpi_library(library):
    """Perigee knows MPI's own files by their names."""
    link = library.with_name("libmpi_other.so")
    if not link.exists():
        link.symlink_to(library)
    return link


LAYOUTS = pytest.mark.parametrize("layout", [[], ["-DINTEGER=int", "-DSTATUS_SIZE=10"]],
                                  ids=["8-byte integers", "longer status"])


def with_other_binding(mpi, compiled, *flags):
    binding = compiled("mpi/other_binding.c", *flags, "-DLIBRARY", "-shared", "-fPIC",
                       compiler=mpi.cc)
    return compiled("mpi/other_binding.c", *flags, as_mpi_library(binding), compiler=mpi.cc)


@LAYOUTS
def test_another_fortran_layout_is_measured_where_it_calls_c(mpi, compiled, layout):
    run = profiled(mpi, 1, with_other_binding(mpi, compiled, *layout, "-DPUBLIC"))
    assert run.result.stdout == "7\n"
    assert run.figures(0) == {"MPI_Irecv": (4, 0, 0), "MPI_Send": (4, 40, 0),
                              "MPI_Waitall": (1, 0, 40)}
    assert {row["function"] for row in run.table("sites")} == {"main"}


@LAYOUTS
def test_and_is_otherwise_left_alone_with_a_message(mpi, compiled, layout):
    result = mpi.profile(1, with_other_binding(mpi, compiled, *layout))
    assert result.stdout == "7\n"
    [message] = messages(result)
    assert "not measured" in message and "INTEGER or status" in message
