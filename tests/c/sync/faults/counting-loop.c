// hang: the player counts its tries at a private flag.
#include "../common.h"
volatile int own_turn = FIXED;
volatile long tries;
int main(void) {
    IN_CHILD {
        while (!own_turn) tries++; // HERE
    }
    own_turn = 1;
    WAIT_FOR_ALL
}
