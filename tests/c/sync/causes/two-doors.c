// race: each takes a lock of its own, round two variables.
// tested: take `doors[0]`
#include "../common.h"

int main(void) {
    struct { sem_t doors[2]; int seated, free; } *SHARED(table);
    sem_init(&table->doors[0], 1, 1), sem_init(&table->doors[1], 1, 1);
    IN_CHILD {
        sem_wait(&table->doors[0]); // CAUSE
        table->seated++;
        table->free--;
        sem_post(&table->doors[0]);
    }
    sem_wait(&table->doors[!FIXED]); // CAUSE
    table->seated--;
    table->free++;
    sem_post(&table->doors[!FIXED]);
    WAIT_FOR_ALL
}
