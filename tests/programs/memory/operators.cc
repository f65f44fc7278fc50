// Every form of new and delete, and what C++ promises when memory runs out.
#include <perigee.h>

#include <cassert>
#include <cstdint>
#include <new>

static char *reserve;
static int handled;

static void give_up_reserve()
{
    handled++;
    delete[] reserve;
    std::set_new_handler(nullptr);
}

extern "C" int play()
{
    const auto wide = std::align_val_t(128);
    perigee_begin("forms");
    operator delete(operator new(1));
    operator delete(operator new(2), 2);
    operator delete(operator new(4, std::nothrow), std::nothrow);
    operator delete(operator new(8, wide), wide);
    operator delete(operator new(16, wide), 16, wide);
    operator delete(operator new(32, wide, std::nothrow), wide, std::nothrow);
    operator delete[](operator new[](64));
    operator delete[](operator new[](128), 128);
    operator delete[](operator new[](256, std::nothrow), std::nothrow);
    operator delete[](operator new[](512, wide), wide);
    operator delete[](operator new[](1024, wide), 1024, wide);
    operator delete[](operator new[](2048, wide, std::nothrow), wide, std::nothrow);
    operator delete(operator new(0));
    assert(reinterpret_cast<std::uintptr_t>(operator new(4096, wide)) % 128 == 0);
    perigee_end("forms");

    perigee_begin("reserve");
    reserve = new char[999];
    perigee_end("reserve");
    volatile std::size_t too_much = SIZE_MAX / 4;
    std::set_new_handler(give_up_reserve);
    try {
        reserve = new char[too_much];
    } catch (const std::bad_alloc &) {
        handled += 10;
    }
    assert(handled == 11 && !operator new(too_much, std::nothrow));

    perigee_begin("after");
    reserve = new char[5];
    perigee_end("after");
    return 0;
}

int main()
{
    return play();
}
