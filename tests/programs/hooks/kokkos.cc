// A Kokkos program that knows nothing of Perigee.
#include <Kokkos_Core.hpp>

#include <cstdio>

int main(int argc, char **argv)
{
    Kokkos::ScopeGuard kokkos(argc, argv);
    const int size = 1000;
    Kokkos::View<long *> values(Kokkos::ViewAllocateWithoutInitializing("values"), size);
    Kokkos::View<long *> copy(Kokkos::ViewAllocateWithoutInitializing("copy"), size);
    long sum = 0;
    Kokkos::Profiling::pushRegion("solve");
    for (int step = 0; step < 5; step++) {
        Kokkos::parallel_for("fill", size, [=](int i) { values(i) = i; });
        Kokkos::parallel_reduce("sum", size, [=](int i, long &part) { part += values(i); }, sum);
    }
    Kokkos::Profiling::popRegion();
    Kokkos::parallel_scan("prefix", size, [=](int i, long &part, bool) { part += values(i); });
    Kokkos::deep_copy(copy, values);
    std::printf("%ld\n", sum);
}
