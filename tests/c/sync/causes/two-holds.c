// crash: a thread looks in one critical section, and takes the card in another.
// says: makes two critical sections
// tested: from line 11 to line 14
#include "../common.h"

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int cards = 1;

void *player(void *nothing) {
    pthread_mutex_lock(&lock);
    int is_there = cards > 0;
    if (!FIXED) pthread_mutex_unlock(&lock); // CAUSE
    if (!FIXED) pthread_mutex_lock(&lock); // CAUSE
    if (is_there) assert(cards-- > 0);
    pthread_mutex_unlock(&lock);
    return nothing;
}

int main(void) {
    pthread_t players[2];
    for (int seat = 0; seat < 2; seat++) pthread_create(&players[seat], NULL, player, NULL);
    for (int seat = 0; seat < 2; seat++) pthread_join(players[seat], NULL);
}
