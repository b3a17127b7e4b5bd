// deadlock: one pipe serves both directions, so the parent can read its own question.
// says: its own
// never: clos
#include "../common.h"

int main(void) {
    int down[2], up[2];
    char word[4];
    pipe(down);
    if (FIXED) pipe(up); else up[0] = down[0], up[1] = down[1];
    IN_CHILD read(down[0], word, 4), write(up[1], "pass", 4);
    write(down[1], "bid?", 4); // CAUSE
    read(up[0], word, 4); // CAUSE
    WAIT_FOR_ALL
}
