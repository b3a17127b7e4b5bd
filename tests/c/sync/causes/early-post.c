// race: the dealer posts before it has written the card.
// tested: move the post of `dealt` on line 16 to after line 17
// never: another semaphore
#include "../common.h"

int main(void) {
    struct { sem_t dealt, taken; int card; } *SHARED(table);
    sem_init(&table->dealt, 1, 0), sem_init(&table->taken, 1, 1);
    IN_CHILD for (int round = 0; round < 3; round++) {
        sem_wait(&table->dealt);
        printf("%d\n", table->card);
        sem_post(&table->taken);
    }
    for (int round = 0; round < 3; round++) {
        sem_wait(&table->taken);
        if (!FIXED) sem_post(&table->dealt); // CAUSE
        table->card = round; // CAUSE
        if (FIXED) sem_post(&table->dealt);
    }
    WAIT_FOR_ALL
}
