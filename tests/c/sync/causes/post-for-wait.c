// race: the child posts the lock where it should wait for it.
// tested: make the post of `lock` on line 9 a wait
#include "../common.h"

int main(void) {
    struct { sem_t lock; int score; } *SHARED(table);
    sem_init(&table->lock, 1, 1);
    IN_CHILD {
        FIXED ? sem_wait(&table->lock) : sem_post(&table->lock); // CAUSE
        table->score++;
        sem_post(&table->lock);
    }
    sem_wait(&table->lock), table->score++, sem_post(&table->lock);
    WAIT_FOR_ALL
}
