// race: the player makes the semaphore that the referee is about to use.
#include "../common.h"
sem_t *turn;
int main(void) {
    SHARED(turn);
    if (FIXED) sem_init(turn, 1, 0);
    IN_CHILD {
        if (!FIXED) sem_init(turn, 1, 0); // HERE
    }
    sem_post(turn); // HERE
    WAIT_FOR_ALL
}
