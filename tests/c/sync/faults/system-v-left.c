// leak: a segment, a semaphore set and a queue are never removed.
#include "../common.h"
int main(void) {
    int segment = shmget(IPC_PRIVATE, 64, IPC_CREAT | 0600); // HERE
    int set = semget(IPC_PRIVATE, 1, IPC_CREAT | 0600); // HERE
    int queue = msgget(IPC_PRIVATE, IPC_CREAT | 0600); // HERE
    IN_CHILD {}
    WAIT_FOR_ALL
    if (FIXED) shmctl(segment, IPC_RMID, NULL), semctl(set, 0, IPC_RMID), msgctl(queue, IPC_RMID, NULL);
}
