// race: `gone++` has no lock. The lock for printing has nothing to do with it.
// says: state
// unrelated: `pen`
#include "../common.h"

static struct { sem_t pen, state; int line, gone; } *table;

static void say(const char *what) {
    sem_wait(&table->pen), dprintf(1, "%d %s\n", ++table->line, what), sem_post(&table->pen);
}

int main(void) {
    SHARED(table);
    sem_init(&table->pen, 1, 1), sem_init(&table->state, 1, 1);
    IN_CHILD {
        say("the child leaves");
        if (FIXED) sem_wait(&table->state);
        table->gone++;
        if (FIXED) sem_post(&table->state);
    }
    say("the parent looks");
    sem_wait(&table->state);
    int seen = table->gone;
    sem_post(&table->state);
    WAIT_FOR_ALL
    return seen > 1;
}
