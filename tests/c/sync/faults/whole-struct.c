// race: one copy runs over the fields that the other process writes one by one.
#include "../common.h"
struct table { long a, b, c, d, e, cards[2000]; } *table, copy;
int main(void) {
    SHARED(table);
    IN_CHILD {
        table->a = 1; // HERE
        table->b = 1; // HERE
        table->c = 1; // HERE
        table->d = 1; // HERE
        table->cards[1500] = 1; // HERE
    }
    if (FIXED) WAIT_FOR_ALL
    copy = *table; // HERE
    WAIT_FOR_ALL
}
