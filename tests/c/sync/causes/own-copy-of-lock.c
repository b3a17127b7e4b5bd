// race: the mutex is a global, so each process locks a copy of its own.
// says: copy|copies|not shared
// never: critical section
#include "../common.h"

static pthread_mutex_t global = PTHREAD_MUTEX_INITIALIZER;

int main(void) {
    struct { pthread_mutex_t lock; int coins; } *SHARED(till);
    pthread_mutexattr_t how;
    pthread_mutexattr_init(&how), pthread_mutexattr_setpshared(&how, 1), pthread_mutex_init(&till->lock, &how);
    pthread_mutex_t *lock = FIXED ? &till->lock : &global;
    for (int seat = 0; seat < 2; seat++) IN_CHILD {
        pthread_mutex_lock(lock); // CAUSE
        till->coins++;
        pthread_mutex_unlock(lock);
    }
    WAIT_FOR_ALL
}
