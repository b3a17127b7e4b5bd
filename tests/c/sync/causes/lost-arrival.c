// hang: both add to the count of arrivals at once, so it never gets to 2.
// says: reads `*arrived` before
#include "../common.h"

int main(void) {
    atomic_int *SHARED(arrived);
    for (int seat = 0; seat < 2; seat++) IN_CHILD {
        if (FIXED) atomic_fetch_add(arrived, 1);
        int seen = atomic_load(arrived); // CAUSE
        if (!FIXED) atomic_store_explicit(arrived, seen + 1, memory_order_relaxed); // CAUSE
        while (atomic_load(arrived) < 2) usleep(100);
    }
    WAIT_FOR_ALL
}
