// warning unwaited: a shell waits once for a pipeline of two, so its prompt can come before the output.
#include "../common.h"

int main(void) {
    int ends[2];
    char card;
    pipe(ends);
    IN_CHILD write(ends[1], "A", 1);
    IN_CHILD read(ends[0], &card, 1), write(1, &card, 1);
    wait(NULL);
    if (FIXED) wait(NULL);
    puts("$");
}
