// deadlock: each player takes the lock on its left and then the one on its right. System V.
//
//     cc -g two-locks.c && sync-check ./a.out           then again with -DFIXED
#include <sys/sem.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PLAYERS = 3, TAKE = -1, DROP = 1 };

static void change(int locks, int number, int by) {
    struct sembuf operation = {.sem_num = number, .sem_op = by};
    semop(locks, &operation, 1);
}

static void play(int locks, int seat) {
    int first = seat, second = (seat + 1) % PLAYERS;
#ifdef FIXED
    // Everybody takes the lower number first, so there can be no circular wait.
    if (first > second) first = second, second = seat;
#endif
    change(locks, first, TAKE);
    change(locks, second, TAKE);
    change(locks, second, DROP);
    change(locks, first, DROP);
}

int main(void) {
    int locks = semget(IPC_PRIVATE, PLAYERS, IPC_CREAT | 0600);
    for (int number = 0; number < PLAYERS; number++) semctl(locks, number, SETVAL, 1);
    for (int seat = 0; seat < PLAYERS; seat++) {
        if (fork() != 0) continue;
        play(locks, seat);
        return 0;
    }
    while (wait(NULL) > 0) {}
    semctl(locks, 0, IPC_RMID);
}
