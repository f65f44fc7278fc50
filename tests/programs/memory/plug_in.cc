// A plug-in with operators of its own, whose blocks free() would refuse.
#include <cstdlib>
#include <string>

static const std::size_t header = 16;
static int blocks;

[[gnu::noinline]] void *operator new(std::size_t size)
{
    blocks++;
    return static_cast<char *>(std::malloc(size + header)) + header;
}

[[gnu::noinline]] void operator delete(void *block) noexcept
{
    blocks--;
    std::free(static_cast<char *>(block) - header);
}

extern "C" int live()
{
    return blocks;
}

extern "C" void *make()
{
    return new std::string(1000, 'x');
}

// This ends in a tail call of the C++ library's sized delete, which calls the one above.
extern "C" void destroy(void *thing)
{
    delete static_cast<std::string *>(thing);
}
