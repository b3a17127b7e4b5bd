// orphan: the referee leaves while a player still waits for its turn.
#include "../common.h"
sem_t *turn;
int main(void) {
    SHARED(turn);
    sem_init(turn, 1, 0);
    for (int seat = 0; seat < 2; seat++) IN_CHILD {
        sem_wait(turn); // HERE
    }
    for (int seat = 0; seat < 1 + FIXED; seat++) sem_post(turn), wait(NULL);
}
