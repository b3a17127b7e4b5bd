// A bounded buffer with no race and no deadlock, but it counts one slot too many.
//
//     cc -g -pthread buffer.c && sync-check --judge ./buffer.sh ./a.out     then with -DFIXED
#include <semaphore.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SLOTS = 2, CARDS = 4 };

struct buffer {
    sem_t lock, empty, full;
    int slots[SLOTS];
};

int main(void) {
    struct buffer *buffer =
        mmap(NULL, sizeof *buffer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(&buffer->lock, 1, 1);
    sem_init(&buffer->full, 1, 0);
#ifdef FIXED
    sem_init(&buffer->empty, 1, SLOTS);
#else
    sem_init(&buffer->empty, 1, SLOTS + 1);
#endif
    if (fork() == 0) {
        for (int count = 0; count < CARDS; count++) {
            sem_wait(&buffer->empty);
            sem_wait(&buffer->lock);
            buffer->slots[count % SLOTS] = count + 1;
            sem_post(&buffer->lock);
            sem_post(&buffer->full);
        }
        return 0;
    }
    for (int count = 0; count < CARDS; count++) {
        sem_wait(&buffer->full);
        sem_wait(&buffer->lock);
        printf("%d\n", buffer->slots[count % SLOTS]);
        sem_post(&buffer->lock);
        sem_post(&buffer->empty);
    }
    wait(NULL);
}
