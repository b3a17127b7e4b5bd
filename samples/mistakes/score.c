// race: two players add to one score, and nothing keeps them apart.
//
//     cc -g -pthread score.c && sync-check ./a.out      then again with -DFIXED
#include <semaphore.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct table {
    sem_t lock;
    int score;
};

int main(void) {
    struct table *table =
        mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(&table->lock, 1, 1);
    for (int points = 1; points <= 2; points++) {
        if (fork() != 0) continue;
#ifdef FIXED
        sem_wait(&table->lock);
#endif
        table->score += points;
#ifdef FIXED
        sem_post(&table->lock);
#endif
        return 0;
    }
    while (wait(NULL) > 0) {}
    printf("%d\n", table->score);
}
