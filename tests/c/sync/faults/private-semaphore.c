// deadlock: the semaphore is an ordinary global, so each process has its own. The report says "not shared".
#include "../common.h"
sem_t own, *turn = &own;
int main(void) {
    if (FIXED) SHARED(turn);
    sem_init(turn, 1, 0);
    IN_CHILD {
        sem_wait(turn); // HERE
    }
    sem_post(turn);
    WAIT_FOR_ALL
}
