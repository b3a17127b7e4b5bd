// race: the lock is an ordinary global, so each process takes its own. The report says "not shared".
#include "../common.h"
sem_t own, *lock = &own;
int *count;
int main(void) {
    SHARED(count);
    if (FIXED) SHARED(lock);
    sem_init(lock, 1, 1);
    for (int seat = 0; seat < 2; seat++) IN_CHILD {
        sem_wait(lock);
        ++*count; // HERE
        sem_post(lock);
    }
    WAIT_FOR_ALL
}
