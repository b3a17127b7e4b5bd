// race: `room` is meant to let two in, who meet there. If it began at 1, every run would deadlock.
// says: left
// never: room
#include "../common.h"

int main(void) {
    struct { sem_t room, lock, here[2]; int left; } *SHARED(table);
    sem_init(&table->room, 1, 2), sem_init(&table->here[0], 1, 0), sem_init(&table->here[1], 1, 0);
    if (FIXED) sem_init(&table->lock, 1, 1);
    for (int seat = 0; seat < 2; seat++) IN_CHILD {
        sem_wait(&table->room);
        sem_post(&table->here[seat]), sem_wait(&table->here[!seat]);
        if (FIXED) sem_wait(&table->lock);
        table->left--;
        if (FIXED) sem_post(&table->lock);
        sem_post(&table->room);
    }
    WAIT_FOR_ALL
}
