// crash: the lock is dropped between looking at the deck and drawing from it. No data race.
#include "../common.h"
struct { sem_t lock; int left; } *deck;
int main(void) {
    SHARED(deck);
    sem_init(&deck->lock, 1, 1);
    deck->left = 1;
    for (int seat = 0; seat < 2; seat++) IN_CHILD {
        sem_wait(&deck->lock);
        int any = deck->left > 0;
        if (!FIXED) sem_post(&deck->lock), sem_wait(&deck->lock);
        deck->left -= any;
        assert(deck->left >= 0); // HERE
        sem_post(&deck->lock);
    }
    WAIT_FOR_ALL
}
