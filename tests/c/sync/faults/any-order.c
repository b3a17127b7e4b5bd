// output: two players print in whatever order they run.
#include "../common.h"
int main(void) {
    for (int seat = 0; seat < 2; seat++) {
        IN_CHILD printf("player %d\n", seat);
        if (FIXED) wait(NULL);
    }
    WAIT_FOR_ALL
}
