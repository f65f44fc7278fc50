/* Every way to move data, on files in the current directory. It reads "input", and standard input.
 */
#define _GNU_SOURCE
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <wchar.h>

static char room[100000];
static volatile size_t some = 700; /* unknown to the compiler, so that fortified forms are called */

static void descriptors(void)
{
    struct iovec parts[] = {{room, 10}, {room, 5000}};
    int file = open("posix", O_RDWR | O_CREAT, 0666);
    assert(write(file, room, sizeof room) == sizeof room && pwrite(file, room, 3, 9) == 3);
    assert(writev(file, parts, 2) == 5010 && pwritev(file, parts, 2, 0) == 5010);
    assert(pwritev2(file, parts, 1, 0, 0) == 10 && dprintf(file, "%g %s", 1.5, "ab") == 6);
    assert(lseek(file, 0, SEEK_SET) == 0 && read(file, room, some) > 0 && fsync(file) == 0);
    assert(pread(file, room, some, 5) > 0 && readv(file, parts, 2) > 0 &&
           preadv(file, parts, 2, 1));

    int copy = creat("copy", 0666), twin = dup(copy), far = fcntl(copy, F_DUPFD, 100);
    assert(copy_file_range(file, NULL, copy, NULL, 1234, 0) == 1234);
    assert(sendfile(twin, file, NULL, 4321) == 4321 && close(copy) == 0 &&
           write(far, room, 7) == 7);
    assert(dup2(file, twin) == twin && write(twin, room, 11) == 11);
    close(file), close(twin), close(far);

    int ends[2]; /* with the numbers of the files just closed */
    assert(pipe(ends) == 0 && write(ends[1], room, 99) == 99 && read(ends[0], room, 99) == 99);
    close(ends[0]), close(ends[1]);
}

static void paths(void)
{
    struct stat status;
    assert(mkdir("folder", 0777) == 0);
    DIR *folder = opendir("folder");
    int file = openat(dirfd(folder), "../folder/./inner", O_WRONLY | O_CREAT, 0666);
    assert(fstatat(dirfd(folder), "inner", &status, 0) == 0 && (status.st_mode & 0600) == 0600);
    assert(chdir("folder") == 0 && stat("..//folder/inner", &status) == 0 && unlink("inner") == 0);
    assert(write(dup(file), room, 13) == 13 && chdir("..") == 0 && closedir(folder) == 0);
    assert(open("missing", O_RDONLY) < 0 && errno == ENOENT);
    errno = EDOM;
    assert(write(file, room, 1) == 1 && close(file) == 0 && errno == EDOM);
}

static void streams(void)
{
    FILE *stream = fopen("stdio", "w+");
    for (int i = 0; i < 3000; i++)
        fprintf(stream, "%d %f\n", i, i / 4.0);
    for (int i = 0; i < 20000; i++)
        putc_unlocked('x', stream);
    fwrite(room, 1, sizeof room, stream);
    rewind(stream);
    int number;
    double quarter;
    for (int i = 0; i < 1000; i++)
        assert(fscanf(stream, "%d %lf", &number, &quarter) == 2 && number == i &&
               quarter == i / 4.0);
    assert(fseek(stream, 30001, SEEK_SET) == 0 && fgets(room, (int)some, stream));
    assert(ungetc('q', stream) == 'q' && fread(room, some, 20, stream) == 20);
    for (int i = 0; i < 9000; i++)
        assert(getc_unlocked(stream) != EOF);
    assert(freopen("input", "r", stream) == stream);
    char *line = NULL;
    assert(getline(&line, &(size_t){0}, stream) > 0);
    free(line);
    fclose(stream);

    stream = fopen("wide", "w");
    for (int i = 0; i < 2000; i++)
        fwprintf(stream, L"%d\n", i);
    fclose(stream);

    assert(scanf("%d", &number) == 1);
    printf("%d\n", number);
    fputs("left for exit to write", fopen("unclosed", "w"));
}

__attribute__((destructor)) static void at_the_end(void)
{
    puts("from a destructor");
}

int main(void)
{
    descriptors();
    paths();
    streams();
}
