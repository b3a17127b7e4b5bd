// race: the player is a second program, and attaches the segment for itself.
#include "../common.h"
int main(int argc, char **argv) {
    int segment = argc > 1 ? atoi(argv[1]) : shmget(IPC_PRIVATE, 64, IPC_CREAT | 0600);
    int set = argc > 1 ? atoi(argv[2]) : semget(IPC_PRIVATE, 1, IPC_CREAT | 0600);
    if (argc > 1) mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int *cards = shmat(segment, NULL, 0);
    if (argc > 1) {
        cards[3] = 7; // HERE
        SEMOP(set, 0, 1);
        return 0;
    }
    char first[16], second[16];
    sprintf(first, "%d", segment);
    sprintf(second, "%d", set);
    IN_CHILD execl("/proc/self/exe", argv[0], first, second, NULL);
    if (FIXED) SEMOP(set, 0, -1);
    printf("%d\n", cards[3]); // HERE
    WAIT_FOR_ALL
    shmctl(segment, IPC_RMID, NULL);
    semctl(set, 0, IPC_RMID);
}
