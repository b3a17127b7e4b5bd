// A wrong solution: every access is under the lock, but two sellers can both see the last ticket.
// It also takes "3x" for 3.
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t *lock;
static int *sold;

static void *shared(size_t size) {
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static int sold_so_far(void) {
    sem_wait(lock);
    int count = *sold;
    sem_post(lock);
    return count;
}

int main(int argc, char **argv) {
    if (argc != 3 || atoi(argv[1]) < 1 || atoi(argv[2]) < 1) {
        fputs("bad arguments\n", stderr);
        return 1;
    }
    FILE *out = fopen("tickets.out", "w");
    setbuf(out, NULL);
    lock = shared(sizeof *lock);
    sold = shared(sizeof *sold);
    sem_init(lock, 1, 1);
    for (int seller = 1; seller <= atoi(argv[1]); seller++) {
        if (fork() != 0) continue;
        while (sold_so_far() < atoi(argv[2])) {
            sem_wait(lock);
            fprintf(out, "seller %d sells ticket %d\n", seller, ++*sold);
            sem_post(lock);
        }
        return 0;
    }
    while (wait(NULL) > 0) {}
    fputs("sold out\n", out);
}
