// race: the result of a wait that does not block is not looked at.
// says: EAGAIN
// never: critical section
#include "../common.h"

int main(void) {
    struct { sem_t lock; double pot; } *SHARED(till);
    sem_init(&till->lock, 1, 1);
    for (int seat = 0; seat < 2; seat++) IN_CHILD {
        FIXED ? sem_wait(&till->lock) : sem_trywait(&till->lock); // CAUSE
        till->pot += 0.5;
        sem_post(&till->lock);
    }
    WAIT_FOR_ALL
}
