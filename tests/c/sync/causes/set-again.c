// race: each child gives the lock its value, also while the other holds it.
// says: while it is in use
// never: critical section
#include "../common.h"

int main(void) {
    int *coins, set = semget(IPC_PRIVATE, 1, 0600);
    SHARED(coins), semctl(set, 0, SETVAL, 1);
    for (int seat = 0; seat < 2; seat++) IN_CHILD {
        if (!FIXED) semctl(set, 0, SETVAL, 1); // CAUSE
        SEMOP(set, 0, -1);
        *coins += 1;
        SEMOP(set, 0, 1);
    }
    WAIT_FOR_ALL
    semctl(set, 0, IPC_RMID);
}
