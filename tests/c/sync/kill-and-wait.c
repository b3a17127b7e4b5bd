// The parent kills a child and runs on to its wait. With an argument, it kills the child's group.
#include "common.h"

int main(int count, char **words) {
    (void)words;
    pid_t child = fork();
    while (child == 0) pause();
    assert(setpgid(child, child) == 0 && kill(count > 1 ? -child : child, SIGKILL) == 0);
    for (volatile int work = 0; work < 100000; work++) {}
    int status;
    assert(wait(&status) == child && WTERMSIG(status) == SIGKILL);
}
