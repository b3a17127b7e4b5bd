// deadlock: four players each take the lock on their left, then the one on their right.
#include "../common.h"
int main(void) {
    int set = semget(IPC_PRIVATE, 4, IPC_CREAT | 0600);
    for (int lock = 0; lock < 4; lock++) semctl(set, lock, SETVAL, 1);
    for (int seat = 0; seat < 4; seat++) IN_CHILD {
        int swap = FIXED && seat == 3, first = swap ? 0 : seat, second = swap ? 3 : (seat + 1) % 4;
        for (int round = 0; round < 3; round++) {
            SEMOP(set, first, -1);
            SEMOP(set, second, -1); // HERE
            SEMOP(set, second, 1);
            SEMOP(set, first, 1);
        }
    }
    WAIT_FOR_ALL
    semctl(set, 0, IPC_RMID);
}
