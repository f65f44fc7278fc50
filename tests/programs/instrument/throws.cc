#include <unistd.h>

#define APART __attribute__((noinline))

APART void thrower()
{
    throw 1;
}
APART void descend()
{
    thrower();
}
APART void after()
{
    volatile char room[900];
    room[0] = 0;
}

APART void catcher()
{
    for (int i = 0; i < 4; i++) {
        try {
            descend();
        } catch (int) {
            if (i == 3)
                usleep(200000);
        }
        after();
    }
}

int main()
{
    catcher();
}
