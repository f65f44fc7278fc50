// Short and frequent calls, beside rare ones whose names contain theirs.
#include <perigee.h>
#include <unistd.h>

static volatile long sink;

struct Grid {
    void at(int i)
    {
        sink += i;
    }
    void at(const char *)
    {
        usleep(1000);
    }
    void touch()
    {
        sink++;
    }
};

static void step()
{
    sink++;
}
static void step_all()
{
    usleep(1000);
}

int main()
{
    Grid grid;
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 30000; i++) {
            step();
            grid.at(i);
            grid.touch();
            perigee_begin("#1 \"cell\"");
            perigee_end("#1 \"cell\"");
        }
        grid.at("edge");
        step_all();
    }
}
