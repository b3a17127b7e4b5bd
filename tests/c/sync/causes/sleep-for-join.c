// failure: main sleeps in place of a join, and gives up if the thread is not done.
// says: a sleep waits for nobody
#include "../common.h"

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int score;

void *player(void *nothing) {
    pthread_mutex_lock(&lock);
    score = 7;
    pthread_mutex_unlock(&lock);
    return nothing;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, player, NULL);
    if (FIXED) pthread_join(thread, NULL);
    usleep(1000); // CAUSE
    pthread_mutex_lock(&lock);
    return score != 7; // CAUSE
}
