// Only the type of the field shows that the load and the store are atomic, when the source is gone.
#include "common.h"
struct { int card; atomic_int ready; } *table;
int main(void) {
    SHARED(table);
    IN_CHILD {
        table->card = 13;
        atomic_store_explicit(&table->ready, 1, memory_order_release);
    }
    while (!table->ready) {}
    assert(table->card == 13);
    WAIT_FOR_ALL
}
