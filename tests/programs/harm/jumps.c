/* Leaves a call by each of the ways to jump, and sleeps for 0.1 s after each. It prints how long
 * it was in the calls. Without MPI the call is pwrite, which a signal handler leaves. */
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static sigjmp_buf way_out;
static int way;

static void jump_out(void)
{
    /* A jump that stays inside the call does not end it. */
    jmp_buf inside;
    if (!setjmp(inside))
        longjmp(inside, 1);
    usleep(50000);
    if (way == 0)
        siglongjmp(way_out, 1);
    if (way == 1)
        longjmp(way_out, 1);
    _longjmp(way_out, 1);
}

#ifdef WITH_MPI
#include <mpi.h>

static void on_error(MPI_Comm *communicator, int *code, ...)
{
    (void)communicator, (void)code;
    jump_out();
}

static void prepare(void)
{
    MPI_Errhandler handler;
    MPI_Init(NULL, NULL);
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
}

#define FAILING_CALL MPI_Send(&way, 1, MPI_INT, 99, 0, MPI_COMM_WORLD)
#else
static int file;

static void on_signal(int number)
{
    (void)number;
    write(file, "x", 1);
    jump_out();
}

static void prepare(void)
{
    file = open("out", O_WRONLY | O_CREAT, 0600);
    signal(SIGXFSZ, on_signal);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 30, 1 << 30});
}

#define FAILING_CALL pwrite(file, "x", 1, 1 << 30)
#endif

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(void)
{
    static double start, in_calls;
    prepare();
    for (way = 0; way < 3; way++) {
        start = now();
        if (!sigsetjmp(way_out, 1))
            return 1 + !FAILING_CALL;
        in_calls += now() - start;
        usleep(100000);
    }
    printf("%f\n", in_calls);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}
