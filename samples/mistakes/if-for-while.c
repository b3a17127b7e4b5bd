// crash: the player tests the pile once. But a wait on a condition may return with no signal.
//
//     cc -g -pthread if-for-while.c && sync-check ./a.out      then again with -DFIXED
#include <assert.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t dealt = PTHREAD_COND_INITIALIZER;
static int cards;

static void *play(void *unused) {
    pthread_mutex_lock(&lock);
#ifdef FIXED
    while (cards == 0) pthread_cond_wait(&dealt, &lock);
#else
    if (cards == 0) pthread_cond_wait(&dealt, &lock);
#endif
    assert(cards > 0); // HERE
    cards--;
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t player;
    pthread_create(&player, NULL, play, NULL);
    pthread_mutex_lock(&lock);
    cards++;
    pthread_cond_signal(&dealt);
    pthread_mutex_unlock(&lock);
    pthread_join(player, NULL);
}
