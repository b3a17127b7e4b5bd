// A data race on a thread-local variable of the first thread, whose memory is not watched.
#include <pthread.h>

static __thread int own;
static int seen;

static void *set(void *variable) {
    *(int *)variable = 1;
    return NULL;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, set, &own);
    seen = own;
    return pthread_join(thread, NULL);
}
