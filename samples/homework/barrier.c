// A barrier that is only a sleep. Nothing is flushed, so it takes a terminal to show the true order.
//
//     cc -g -pthread barrier.c && sync-check --tty --judge ./barrier.sh ./a.out     then with -DFIXED
#include <semaphore.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PLAYERS = 2 };

struct barrier {
    sem_t lock, gate;
    int arrived;
};

static void meet(struct barrier *barrier) {
    sem_wait(&barrier->lock);
    if (++barrier->arrived == PLAYERS) sem_post(&barrier->gate);
    sem_post(&barrier->lock);
#ifdef FIXED
    sem_wait(&barrier->gate);
    sem_post(&barrier->gate);
#else
    sleep(1);
#endif
}

int main(void) {
    struct barrier *barrier =
        mmap(NULL, sizeof *barrier, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(&barrier->lock, 1, 1);
    sem_init(&barrier->gate, 1, 0);
    for (int seat = 0; seat < PLAYERS; seat++) {
        if (fork() != 0) continue;
        printf("player %d arrives\n", seat);
        meet(barrier);
        printf("player %d leaves\n", seat);
        return 0;
    }
    while (wait(NULL) > 0) {}
}
