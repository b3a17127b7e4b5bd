// leak: a named semaphore outlives the program, and the next run would find its old value.
//
//     cc -g -pthread left-behind.c && sync-check ./a.out     then again with -DFIXED
#include <fcntl.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
    char name[32];
    snprintf(name, sizeof name, "/turn-%d", getpid());
    sem_t *turn = sem_open(name, O_CREAT | O_EXCL, 0600, 0);
    if (turn == SEM_FAILED) return perror(name), 1;
#ifdef FIXED
    // The child inherits the semaphore, so the name can go at once. Then not even a kill leaves it.
    sem_unlink(name);
#endif
    if (fork() == 0) return sem_post(turn);
    sem_wait(turn);
    wait(NULL);
}
