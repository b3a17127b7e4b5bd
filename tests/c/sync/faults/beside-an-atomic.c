// race: the count has the size of a struct that is atomic, and shares a line with an atomic load.
#include "../common.h"
struct lock { atomic_int held; } *lock;
int *count;
atomic_int bonus;
int main(void) {
    SHARED(lock);
    SHARED(count);
    for (int seat = 0; seat < 2; seat++) IN_CHILD {
        while (FIXED && atomic_exchange(&lock->held, 1)) {}
        *count += atomic_load(&bonus) + 1; // HERE
        if (FIXED) atomic_store(&lock->held, 0);
    }
    WAIT_FOR_ALL
}
