// orphan: the parent sleeps in place of a wait, so its signal can come before the child's pause.
// says: to be 3.0 s late
#include "../common.h"

static void wake(int signal) { (void)signal; }

int main(void) {
    sigset_t none, usr1;
    sigemptyset(&none), sigemptyset(&usr1), sigaddset(&usr1, SIGUSR1);
    if (FIXED) sigprocmask(SIG_BLOCK, &usr1, NULL);
    signal(SIGUSR1, wake);
    pid_t child = fork();
    if (child == 0) return FIXED ? sigsuspend(&none) : pause(), 0; // CAUSE
    sleep(3);
    kill(child, SIGUSR1); // CAUSE
}
