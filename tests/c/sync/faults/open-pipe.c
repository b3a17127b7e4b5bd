// deadlock: the reader holds the writing end open itself, so the end of the pipe never comes.
#include "../common.h"
int main(void) {
    int ends[2];
    char card;
    assert(pipe(ends) == 0);
    IN_CHILD assert(write(ends[1], "K", 1) == 1);
    if (FIXED) close(ends[1]);
    while (read(ends[0], &card, 1) > 0) {} // HERE
    WAIT_FOR_ALL
}
