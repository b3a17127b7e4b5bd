// deadlock: the signal comes after the flag was tested and before pause.
#include "../common.h"
volatile sig_atomic_t has_card;
void deal(int number) { has_card = number; }
int main(void) {
    sigset_t blocked, open;
    sigemptyset(&blocked);
    if (FIXED) sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, &open);
    signal(SIGUSR1, deal);
    IN_CHILD kill(getppid(), SIGUSR1);
    while (!has_card) FIXED ? sigsuspend(&open) : pause(); // HERE
    WAIT_FOR_ALL
}
