// race: read puts bytes into shared memory that another process is looking at.
#include "../common.h"
char (*card)[4];
int main(void) {
    SHARED(card);
    IN_CHILD {
        assert(read(open("/dev/zero", O_RDONLY), *card, 4) == 4); // HERE
    }
    if (FIXED) WAIT_FOR_ALL
    int seen = (*card)[2]; // HERE
    WAIT_FOR_ALL
    return seen;
}
