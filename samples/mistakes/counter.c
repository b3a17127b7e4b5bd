// race: two threads add to one global, and nothing keeps them apart. An addition can be lost.
//
//     cc -g -pthread counter.c && sync-check ./a.out      then again with -DFIXED
#include <pthread.h>
#include <stdio.h>

#ifndef FIXED
#define FIXED 0
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int tricks;

static void *win_a_trick(void *unused) {
    if (FIXED) pthread_mutex_lock(&lock);
    tricks++; // HERE
    if (FIXED) pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t players[2];
    for (int seat = 0; seat < 2; seat++) pthread_create(&players[seat], NULL, win_a_trick, NULL);
    for (int seat = 0; seat < 2; seat++) pthread_join(players[seat], NULL);
    printf("%d tricks\n", tricks);
}
