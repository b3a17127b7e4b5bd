// hang: the holder of a spin lock ends without dropping it.
#include "../common.h"
pthread_spinlock_t *lock;
int main(void) {
    SHARED(lock);
    pthread_spin_init(lock, PTHREAD_PROCESS_SHARED);
    IN_CHILD {
        pthread_spin_lock(lock);
        if (FIXED) pthread_spin_unlock(lock);
    }
    WAIT_FOR_ALL
    pthread_spin_lock(lock); // HERE
}
