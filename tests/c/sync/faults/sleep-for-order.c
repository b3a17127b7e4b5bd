// race: only a long sleep keeps the reader behind the writer. System V memory.
#include "../common.h"
int main(void) {
    int segment = shmget(IPC_PRIVATE, 64, IPC_CREAT | 0600);
    char *name = shmat(segment, NULL, 0);
    IN_CHILD {
        sprintf(name, "player-%d", 2); // HERE
    }
    sleep(60);
    if (FIXED) WAIT_FOR_ALL
    puts(name + 7); // HERE
    WAIT_FOR_ALL
    shmctl(segment, IPC_RMID, NULL);
}
