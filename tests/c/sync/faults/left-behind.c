// leak: a named semaphore is never unlinked. A second run would fail on it.
#include "../common.h"
int main(void) {
    sem_t *turn = sem_open(own_name("left"), O_CREAT | O_EXCL, 0600, 0); // HERE
    assert(turn != SEM_FAILED);
    IN_CHILD sem_post(turn);
    sem_wait(turn);
    WAIT_FOR_ALL
    if (FIXED) sem_unlink(own_name("left"));
}
