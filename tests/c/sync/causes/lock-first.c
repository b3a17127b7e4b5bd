// deadlock: the consumer takes the lock before it waits for a card. P and V are wrappers.
// tested: take `shop->full` before `shop->lock`
// says: "name":"consumer"
// says: shop->full
#include "../common.h"

struct shop { sem_t *lock, *full; };

static void P(sem_t *semaphore) {
    if (sem_wait(semaphore) < 0) perror("P"), exit(1);
}

static void V(sem_t *semaphore) { sem_post(semaphore); }

static void consumer(struct shop *shop) {
    if (FIXED) P(shop->full);
    P(shop->lock); // CAUSE
    if (!FIXED) P(shop->full); // CAUSE
    V(shop->lock);
}

int main(void) {
    struct shop *shop = malloc(sizeof *shop);
    SHARED(shop->lock), SHARED(shop->full);
    sem_init(shop->lock, 1, 1), sem_init(shop->full, 1, 0);
    IN_CHILD consumer(shop);
    P(shop->lock), V(shop->full), V(shop->lock);
    WAIT_FOR_ALL
}
