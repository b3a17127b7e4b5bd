// Programs that a checker must bear, and some that show what it feeds them.
#include "common.h"
#include <sys/random.h>

static void forks_without_end(void) {
    for (;;) fork();
}

static void prints_without_end(void) {
    static char line[1 << 16];
    fork();
    for (;;) assert(write(1, line, sizeof line) > 0);
}

// Its parent is the checker.
static void kills_its_parent_and_its_group(void) {
    IN_CHILD pause();
    kill(getppid(), SIGKILL);
    kill(0, SIGKILL);
}

// The child leaves the session. Both play for ever, and never remove what they have made.
static void endless(void) {
    int *count = shmat(shmget(atoi(getenv("CASE")), 4, IPC_CREAT | 0600), NULL, 0);
    sem_t *lock = sem_open(own_name("endless"), O_CREAT, 0600, 1);
    if (fork() == 0) setsid();
    for (;;) sem_wait(lock), ++*count, sem_post(lock);
}

// Nothing but semaphores ever changes.
static void ping_pong(void) {
    sem_t (*turn)[2];
    SHARED(turn);
    sem_init(*turn, 1, 1), sem_init(*turn + 1, 1, 0);
    int seat = fork() == 0;
    for (;;) sem_wait(*turn + seat), sem_post(*turn + !seat);
}

// It prints the value that its child's post gives to a semaphore, and leaves that behind.
static void posts(void) {
    int value;
    sem_t *count = sem_open(getenv("NAME"), O_CREAT, 0600, 0);
    IN_CHILD sem_post(count);
    WAIT_FOR_ALL
    sem_getvalue(count, &value), printf("%d\n", value);
}

static void stays_alone(void) {
    fputs("first\nusage: \033[2Jgame N\n", stderr);
    exit(7);
}

static void shows_its_world(void) {
    char line[32] = "";
    unsigned random;
    IN_CHILD {}
    assert(getrandom(&random, sizeof random, 0) == sizeof random && getsid(0) == getpid() && !isatty(1));
    assert(signal(SIGPIPE, SIG_IGN) == SIG_DFL && signal(SIGHUP, SIG_IGN) == SIG_DFL);
    printf("read %s; %u at %ld\033[2J\n", fgets(line, sizeof line, stdin), random, (long)time(NULL));
    WAIT_FOR_ALL
}

int main(int argc, char **argv) {
    return run_named((struct program[]){
        PROGRAM(forks_without_end), PROGRAM(prints_without_end), PROGRAM(kills_its_parent_and_its_group),
        PROGRAM(posts),
        PROGRAM(endless), PROGRAM(ping_pong), PROGRAM(stays_alone), PROGRAM(shows_its_world), {0}}, argv[argc - 1]);
}
