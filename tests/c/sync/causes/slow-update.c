// race: a sleep lies between the read and the write, and the critical section must have both.
// says: play(seat=1)
// tested: make lines 9 to 11 a critical section
#include "../common.h"

static struct { sem_t lock; int pot; } *table;
static void play(int seat) {
    if (FIXED) sem_wait(&table->lock);
    int pot = table->pot;
    usleep(1000);
    table->pot = pot + seat;
    if (FIXED) sem_post(&table->lock);
}

int main(void) {
    SHARED(table);
    sem_init(&table->lock, 1, 1);
    for (int seat = 1; seat <= 2; seat++) IN_CHILD play(seat);
    WAIT_FOR_ALL
}
