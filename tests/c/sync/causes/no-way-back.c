// race: nothing tells the dealer that the last card has been taken.
// tested: new shared semaphore that starts at 1
#include "../common.h"

int main(void) {
    struct { sem_t dealt, taken; int card; } *SHARED(table);
    sem_init(&table->dealt, 1, 0), sem_init(&table->taken, 1, 0);
    IN_CHILD for (int round = 0; round < 3; round++) {
        sem_wait(&table->dealt);
        printf("%d\n", table->card);
        if (FIXED) sem_post(&table->taken);
    }
    for (int round = 0; round < 3; round++) {
        table->card = round; // CAUSE
        sem_post(&table->dealt); // CAUSE
        if (FIXED) sem_wait(&table->taken);
    }
    WAIT_FOR_ALL
}
