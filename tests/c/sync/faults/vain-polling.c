// hang: the player polls under a lock, with sleeps, for a flag that nobody sets.
#include "../common.h"
struct { sem_t lock; int go; } *table;
int main(void) {
    SHARED(table);
    sem_init(&table->lock, 1, 1);
    IN_CHILD for (int go = 0; !go; usleep(1000)) sem_wait(&table->lock), go = table->go, sem_post(&table->lock); // HERE
    sem_wait(&table->lock);
    table->go = FIXED;
    sem_post(&table->lock);
    WAIT_FOR_ALL
}
