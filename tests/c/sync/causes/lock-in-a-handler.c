// deadlock: the signal handler takes a lock that the interrupted code holds.
// says: handler
// says: SIGUSR1
// never: every path
#include "../common.h"

static sem_t *pen;

static void say(const char *text) { sem_wait(pen), write(1, text, strlen(text)), sem_post(pen); }

static void nudged(int signal) {
    (void)signal;
    if (!FIXED) say("nudged\n");
}

int main(void) {
    SHARED(pen);
    sem_init(pen, 1, 1), signal(SIGUSR1, nudged);
    IN_CHILD kill(getppid(), SIGUSR1);
    for (int trick = 0; trick < 5; trick++) say("a trick\n");
    WAIT_FOR_ALL
}
