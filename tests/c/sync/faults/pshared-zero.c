// deadlock: the semaphore lies in shared memory, but was made for threads. The report says "not shared".
#include "../common.h"
sem_t *turn;
int main(void) {
    SHARED(turn);
    sem_init(turn, FIXED, 0);
    IN_CHILD {
        sem_wait(turn); // HERE
    }
    sem_post(turn);
    WAIT_FOR_ALL
}
