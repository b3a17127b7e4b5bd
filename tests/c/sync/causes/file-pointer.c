// race: `ticket++` is outside the lock. The FILE * was opened before the fork, and is valid in each child.
// says: ticket
// unrelated: `log`|address|pointer
#include "../common.h"

int main(void) {
    struct { sem_t pen; FILE *log; int ticket; } *SHARED(desk);
    sem_init(&desk->pen, 1, 1);
    desk->log = fopen("/dev/null", "w");
    for (int guest = 0; guest < 2; guest++) IN_CHILD {
        if (FIXED) sem_wait(&desk->pen);
        int mine = desk->ticket++;
        if (!FIXED) sem_wait(&desk->pen);
        fprintf(desk->log, "ticket %d\n", mine), fflush(desk->log), sem_post(&desk->pen);
    }
    WAIT_FOR_ALL
}
