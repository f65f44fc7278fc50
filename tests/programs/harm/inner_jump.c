/* A signal's handler jumps within itself while its thread is in MPI_Send. Its stack lies above the
 * thread's own. The call then lasts 0.1 s more. */
#include <mpi.h>

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

enum {
    STACK_SIZE = 1 << 16
};

static void on_signal(int number)
{
    jmp_buf inside;
    if (!setjmp(inside))
        longjmp(inside, number);
}

static void on_error(MPI_Comm *communicator, int *code, ...)
{
    (void)communicator, (void)code;
    raise(SIGUSR1);
    usleep(100000);
}

static void *send_to_nobody(void *stack)
{
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_SIZE}, NULL);
    MPI_Send(stack, 1, MPI_CHAR, 99, 0, MPI_COMM_WORLD);
    return NULL;
}

int main(void)
{
    int level;
    MPI_Errhandler handler;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);

    char highest_stack[STACK_SIZE] = "";
    pthread_t thread;
    pthread_create(&thread, NULL, send_to_nobody, highest_stack);
    pthread_join(thread, NULL);
    return MPI_Finalize();
}
