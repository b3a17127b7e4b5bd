// Three processes count to 60 under one lock. `files log FILE` appends a line to FILE at every step,
// `files byte FILE` changes one byte of FILE at the end, and `files none` writes no file.
#include <fcntl.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    struct { sem_t lock; int count; } *table =
        mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(&table->lock, 1, 1);
    for (int seat = 0; seat < 3; seat++) {
        if (fork() != 0) continue;
        for (int step = 0; step < 20; step++) {
            sem_wait(&table->lock);
            table->count++;
            FILE *log = strcmp(argv[1], "log") == 0 ? fopen(argv[2], "a") : NULL;
            if (log) fprintf(log, "%d\n", table->count), fclose(log);
            sem_post(&table->lock);
        }
        _exit(0);
    }
    while (wait(NULL) > 0) {}
    return strcmp(argv[1], "byte") == 0 && pwrite(open(argv[2], O_WRONLY), "x", 1, 0) != 1;
}
