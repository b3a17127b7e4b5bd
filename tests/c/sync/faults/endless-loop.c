// hang: the player waits on its own copy of the flag, in a loop that never ends.
#include "../common.h"
volatile int own_turn;
sem_t *turn;
int main(void) {
    SHARED(turn);
    sem_init(turn, 1, 0);
    IN_CHILD {
        if (FIXED) sem_wait(turn);
        else while (!own_turn) {} // HERE
    }
    own_turn = 1;
    sem_post(turn);
    WAIT_FOR_ALL
}
