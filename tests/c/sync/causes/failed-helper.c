// deadlock: the child waits twice. An earlier child's failed call, as in a launcher script, is innocent.
// says: slot
// unrelated: readlink|EINVAL|status 1
#include "../common.h"

int main(void) {
    char target[64];
    IN_CHILD _exit(readlink("/", target, sizeof target) < 0);
    WAIT_FOR_ALL
    sem_t *SHARED(slot);
    sem_init(slot, 1, 1);
    IN_CHILD {
        sem_wait(slot); // CAUSE
        if (FIXED) sem_post(slot);
        sem_wait(slot);
    }
    WAIT_FOR_ALL
}
