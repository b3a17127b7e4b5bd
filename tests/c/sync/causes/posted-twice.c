// race: the lock is posted once too often, so it lets two in.
// says: reaches 2
// never: critical section|sleep
#include "../common.h"

int main(void) {
    struct { sem_t lock; int coins; } *SHARED(till);
    sem_init(&till->lock, 1, 1);
    sem_wait(&till->lock);
    sem_post(&till->lock);
    if (!FIXED) sem_post(&till->lock); // CAUSE
    for (int seat = 0; seat < 2; seat++) IN_CHILD {
        sem_wait(&till->lock);
        till->coins++;
        sem_post(&till->lock);
    }
    WAIT_FOR_ALL
}
