// doubled-output: a line is still in the buffer of stdout at the fork.
#include "../common.h"
int main(void) {
    printf("dealing\n");
    if (FIXED) fflush(stdout);
    if (fork() == 0) { // HERE
        printf("player\n");
        return 0;
    }
    WAIT_FOR_ALL
}
