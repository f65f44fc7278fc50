# The examples, built with CMake:
#
#   cmake -S <this folder> -B out -DCMAKE_PREFIX_PATH=<prefix> && cmake --build out
cmake_minimum_required(VERSION 3.13)
project(PerigeeExamples C CXX)

find_package(Perigee 1.0 REQUIRED COMPONENTS mpi)
find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

function(example name source)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

# Linked, so that every run is profiled.
example(ring-shared ring.c Perigee::mpi MPI::MPI_C)
example(ring-static ring.c Perigee::mpi_static MPI::MPI_C)
foreach(name heat deadlock faults files)
    example(${name} ${name}.c Perigee::mpi MPI::MPI_C)
endforeach()

# Without MPI.
example(leak leak.c Perigee::perigee)
example(sort sort.cpp Perigee::perigee Threads::Threads)

# For perigee run, which needs nothing linked.
example(ring ring.c MPI::MPI_C)
example(hybrid hybrid.c MPI::MPI_C OpenMP::OpenMP_C)
