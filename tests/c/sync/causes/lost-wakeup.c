// deadlock: the card comes after the player has looked, and before it says that it sleeps.
// says: sleeps
// tested: keep `lock` from line 11 to line 13
#include "../common.h"

int main(void) {
    struct { sem_t lock, wake; int has_card, sleeps; } *SHARED(table);
    sem_init(&table->lock, 1, 1), sem_init(&table->wake, 1, 0);
    IN_CHILD {
        sem_wait(&table->lock);
        int must_sleep = !table->has_card; // CAUSE
        if (!FIXED) sem_post(&table->lock), sem_wait(&table->lock);
        table->sleeps = must_sleep; // CAUSE
        sem_post(&table->lock);
        for (int chore = 0; chore < 4; chore++) sem_wait(&table->lock), sem_post(&table->lock);
        if (must_sleep) sem_wait(&table->wake);
    }
    sem_wait(&table->lock);
    table->has_card = 1;
    if (table->sleeps) sem_post(&table->wake); // CAUSE
    sem_post(&table->lock);
    WAIT_FOR_ALL
}
