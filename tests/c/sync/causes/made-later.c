// crash: the child may attach the segment before it is made, and tests nothing.
// says: ENOENT
// says: before process 0 gets to
#include "../common.h"

int main(void) {
    int key = 0x63740000 + atoi(getenv("CASE") ? getenv("CASE") : "1"), segment = -1;
    if (FIXED) segment = shmget(key, 64, IPC_CREAT | 0600);
    IN_CHILD {
        int found = shmget(key, 64, 0); // CAUSE
        *(int *)shmat(found, NULL, 0) = 7;
    }
    if (!FIXED) segment = shmget(key, 64, IPC_CREAT | 0600);
    WAIT_FOR_ALL
    shmctl(segment, IPC_RMID, NULL);
}
