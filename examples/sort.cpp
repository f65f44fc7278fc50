// Regions in C++, on several threads and without MPI. A scope ends however it is left.
#include <perigee.h>

#include <algorithm>
#include <iostream>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

static void check_order(const std::vector<unsigned> &numbers)
{
    PERIGEE_FUNCTION();
    if (!std::is_sorted(numbers.begin(), numbers.end()))
        throw std::runtime_error("not sorted yet");
}

static void sort_numbers(unsigned seed)
{
    PERIGEE_FUNCTION();
    std::vector<unsigned> numbers(500000);
    {
        PERIGEE_SCOPE("generate");
        std::generate(numbers.begin(), numbers.end(), std::mt19937(seed));
    }
    try {
        check_order(numbers);
    } catch (const std::runtime_error &) {
        PERIGEE_SCOPE("sort");
        std::sort(numbers.begin(), numbers.end());
    }
}

int main()
{
    std::thread other(sort_numbers, 1);
    sort_numbers(2);
    other.join();
    std::cout << "sorted\n";
}
