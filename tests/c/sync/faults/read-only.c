// crash: the player writes to shared memory that it may only read.
#include "../common.h"
int *card;
int main(void) {
    SHARED(card);
    IN_CHILD {
        mprotect(card, 1, FIXED ? PROT_WRITE : PROT_READ);
        *card = 13; // HERE
    }
    WAIT_FOR_ALL
}
