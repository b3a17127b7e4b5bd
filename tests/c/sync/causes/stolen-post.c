// deadlock: a fast member takes both posts of the first phase. To hold `turn` meanwhile is right.
// says: `go`|`go[
// never: turn
#include "../common.h"

int main(void) {
    struct { sem_t turn, here, go[2]; } *SHARED(table);
    sem_init(&table->turn, 1, 1), sem_init(&table->here, 1, 0), sem_init(&table->go[0], 1, 0), sem_init(&table->go[1], 1, 0);
    for (int leader = 0; leader < 2; leader++) IN_CHILD {
        sem_wait(&table->turn);
        for (int phase = 0; phase < 2 && leader == 0; phase++) {
            sem_wait(&table->here), sem_wait(&table->here);
            sem_post(&table->go[FIXED * phase]), sem_post(&table->go[FIXED * phase]);
        }
        sem_post(&table->turn);
    }
    for (int member = 0; member < 2; member++) IN_CHILD {
        sem_post(&table->here);
        sem_wait(&table->go[0]);
        sem_post(&table->here);
        sem_wait(&table->go[FIXED]); // CAUSE
    }
    WAIT_FOR_ALL
}
