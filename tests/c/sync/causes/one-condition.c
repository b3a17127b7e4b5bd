// deadlock: the dealer and two players wait on one condition, so a player's signal can wake the other player.
// says: who only waits again
// says: pthread_cond_broadcast
#include "../common.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int cards;

static void change(int by) {
    cards += by;
    FIXED ? pthread_cond_broadcast(&changed) : pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
}

static void *play(void *unused) {
    pthread_mutex_lock(&lock);
    while (cards == 0) pthread_cond_wait(&changed, &lock); // CAUSE
    change(-1);
    return unused;
}

int main(void) {
    pthread_t players[2];
    for (int seat = 0; seat < 2; seat++) pthread_create(&players[seat], NULL, play, NULL);
    for (int seat = 0; seat < 2; seat++) {
        pthread_mutex_lock(&lock);
        while (cards == 1) pthread_cond_wait(&changed, &lock); // CAUSE
        change(1);
    }
    for (int seat = 0; seat < 2; seat++) pthread_join(players[seat], NULL);
}
