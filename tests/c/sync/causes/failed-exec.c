// deadlock: the player that was to post could not be started.
// says: ENOENT|No such file
// says: cannot start the player
// never: critical section|SEM_UNDO
#include "../common.h"

int main(void) {
    sem_t *SHARED(ready);
    sem_init(ready, 1, 0);
    IN_CHILD {
        if (FIXED) sem_post(ready), exit(0);
        execl("./absent-player", "player", NULL); // CAUSE
        fputs("cannot start the player\n", stderr);
        exit(1);
    }
    sem_wait(ready);
    WAIT_FOR_ALL
}
