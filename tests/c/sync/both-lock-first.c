// Producer and consumer each take the lock before their semaphore, so one change is not enough.
#include "common.h"

static struct { sem_t lock, empty, full; } *shop;

int main(void) {
    SHARED(shop);
    sem_init(&shop->lock, 1, 1), sem_init(&shop->empty, 1, 2), sem_init(&shop->full, 1, 0);
    IN_CHILD for (int item = 0; item < 4; item++) {
        sem_wait(FIXED ? &shop->empty : &shop->lock);
        sem_wait(FIXED ? &shop->lock : &shop->empty);
        sem_post(&shop->lock), sem_post(&shop->full);
    }
    for (int item = 0; item < 4; item++) {
        sem_wait(FIXED ? &shop->full : &shop->lock);
        sem_wait(FIXED ? &shop->lock : &shop->full);
        sem_post(&shop->lock), sem_post(&shop->empty);
    }
    WAIT_FOR_ALL
}
