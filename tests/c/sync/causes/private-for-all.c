// race: one private semaphore is to guard five variables, each in a function of its own.
// says: each process has a copy
// never: critical section
#include "../common.h"

static sem_t *lock, global;
static int *a, *b, *c, *d, *e;

static void add_a(void) { *a += 1; }
static void add_b(void) { *b += 1; }
static void add_c(void) { *c += 1; }
static void add_d(void) { *d += 1; }
static void add_e(void) { *e += 1; }

int main(void) {
    SHARED(a), SHARED(b), SHARED(c), SHARED(d), SHARED(e), SHARED(lock);
    if (!FIXED) lock = &global;
    sem_init(lock, 1, 1);
    for (int seat = 0; seat < 2; seat++) IN_CHILD {
        sem_wait(lock); // CAUSE
        add_a(), add_b(), add_c(), add_d(), add_e();
        sem_post(lock);
    }
    WAIT_FOR_ALL
}
