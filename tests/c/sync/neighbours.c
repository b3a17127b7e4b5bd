// Programs that meet others: another check of themselves, or whoever else uses the folder.
#include "common.h"

#define COUNT_UNDER(lock, unlock) do { \
    int *SHARED(pot); \
    for (int seat = 0; seat < 3; seat++) IN_CHILD for (int turn = 0; turn < 5; turn++) { lock; ++*pot; unlock; } \
    WAIT_FOR_ALL \
    assert(*pot == 15); \
} while (0)

static void one_name(void) {
    sem_t *lock = sem_open(own_name("lock"), O_CREAT | O_EXCL, 0600, 1);
    assert(lock != SEM_FAILED);
    COUNT_UNDER(sem_wait(lock), sem_post(lock));
    sem_unlink(own_name("lock"));
}

static void one_key(void) {
    int set = semget(atoi(getenv("CASE")), 1, IPC_CREAT | IPC_EXCL | 0600);
    assert(set >= 0 && semctl(set, 0, SETVAL, 1) == 0);
    COUNT_UNDER(SEMOP(set, 0, -1), SEMOP(set, 0, 1));
    semctl(set, 0, IPC_RMID);
}

static void holds_a_key(void) {
    assert(semget(atoi(getenv("CASE")), 1, IPC_CREAT | IPC_EXCL | 0600) >= 0);
    fork();
    for (volatile unsigned long count = 0; ++count;) {}
}

// A customer comes every second and leaves at once, so a plain run never has more than two processes.
static void simulates(void) {
    for (int customer = 0; customer < 300; customer++) {
        IN_CHILD for (int step = 0; step < 3; step++) sched_yield();
        sleep(1);
    }
    WAIT_FOR_ALL
}

// SQLite and Python's `tempfile` open their files with the flags of `shm_open`.
static void saves_its_work(void) {
    int file = open(getenv("WORK"), O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0600);
    IN_CHILD dprintf(file, "precious");
    WAIT_FOR_ALL
}

int main(int argc, char **argv) {
    return run_named((struct program[]){
        PROGRAM(one_name), PROGRAM(one_key), PROGRAM(holds_a_key), PROGRAM(simulates), PROGRAM(saves_its_work), {0}}, argv[argc - 1]);
}
