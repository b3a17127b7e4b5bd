// race: the child waits in a loop for a plain flag.
// says: _Atomic
#include "../common.h"

int main(void) {
#if FIXED
    struct { _Atomic int is_dealt; int card; } *SHARED(table);
#else
    struct { volatile int is_dealt; int card; } *SHARED(table);
#endif
    IN_CHILD {
        while (!table->is_dealt) usleep(1000); // CAUSE
        printf("%d\n", table->card);
    }
    table->card = 7;
    table->is_dealt = 1; // CAUSE
    WAIT_FOR_ALL
}
