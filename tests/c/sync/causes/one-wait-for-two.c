// race: the sum is read when only one of the children has ended.
// says: but not for process
// tested: wait for all its children before line 12
#include "../common.h"

int main(void) {
    struct { sem_t lock; int sum; } *SHARED(table);
    sem_init(&table->lock, 1, 1);
    for (int seat = 0; seat < 2; seat++) IN_CHILD sem_wait(&table->lock), table->sum++, sem_post(&table->lock);
    wait(NULL); // CAUSE
    if (FIXED) wait(NULL);
    printf("%d\n", table->sum);
    WAIT_FOR_ALL
}
