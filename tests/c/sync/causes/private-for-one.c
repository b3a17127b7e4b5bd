// race: only the writer takes a lock, and that is one of its own.
// says: in private memory
// never: critical section
#include "../common.h"

int main(void) {
    struct { sem_t lock; int score; } *SHARED(table);
    sem_t own, *lock = FIXED ? &table->lock : &own;
    sem_init(lock, 1, 1);
    IN_CHILD {
        if (FIXED) sem_wait(lock);
        printf("%d\n", table->score);
        if (FIXED) sem_post(lock);
    }
    sem_wait(lock); // CAUSE
    table->score = 1;
    sem_post(lock);
    WAIT_FOR_ALL
}
