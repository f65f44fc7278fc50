// What only C++ has of TAU's interface.
extern "C" {
#include <Profile/Profiler.h>
}

TAU_REGISTER_EVENT(outside, "outside")

struct Shape {
    virtual ~Shape()
    {
    }
    void draw()
    {
        TAU_TYPE_STRING(type, TAU_CT(*this) + " (void)");
        TAU_PROFILE(std::string("draw"), type, TAU_USER);
        TAU_DYNAMIC_PHASE("phase", "", TAU_USER);
        TAU_DYNAMIC_PROFILE(std::string("timer"), "", TAU_USER);
        TAU_EVENT(outside, 1);
        throw 1;
    }
    TAU_MAPPING_OBJECT(member)
};

template <class T> struct Box : Shape {
};

int main()
{
    for (int i = 0; i < 2; i++) {
        try {
            Box<int>().draw();
        } catch (int) {
            continue;
        }
    }
}
