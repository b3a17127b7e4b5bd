// deadlock: the guest sees `open`, unlocks, and queues after the office has closed. The numbered log is innocent.
// says: `open`|`queued`
// unrelated: `line`|`pen`|fflush
// tested: as one critical section
#include "../common.h"

static struct { sem_t lock, pen, served; int open, queued, line; } *office;

static void say(void) {
    sem_wait(&office->pen), printf("%d\n", ++office->line), fflush(stdout), sem_post(&office->pen);
}

int main(void) {
    SHARED(office);
    sem_init(&office->lock, 1, 1), sem_init(&office->pen, 1, 1), sem_init(&office->served, 1, 0);
    office->open = 1;
    for (int guest = 0; guest < 2; guest++) IN_CHILD {
        say(), sem_wait(&office->lock);
        if (!office->open) sem_post(&office->lock), exit(0);
        if (!FIXED) sem_post(&office->lock), say(), sem_wait(&office->lock);
        office->queued++; // CAUSE
        sem_post(&office->lock), sem_wait(&office->served);
    }
    usleep(1000), say(), sem_wait(&office->lock);
    office->open = 0;
    for (int guest = office->queued; guest > 0; guest--) sem_post(&office->served);
    sem_post(&office->lock);
    WAIT_FOR_ALL
}
