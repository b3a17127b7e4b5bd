// failure: a thread finds no deck yet, and ends the whole process.
// says: before thread 0 gets to
// says: no deck
#include "../common.h"

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int has_deck = FIXED;

void *player(void *nothing) {
    pthread_mutex_lock(&lock);
    if (!has_deck) fputs("no deck\n", stderr), exit(1); // CAUSE
    pthread_mutex_unlock(&lock);
    return nothing;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, player, NULL);
    pthread_mutex_lock(&lock);
    has_deck = 1;
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
}
