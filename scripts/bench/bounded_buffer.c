// The usual exercise: two producers and two consumers pass 200 items through five slots, and print each.
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

enum { PAIRS = 2, ITEMS = 100, SLOTS = 5 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t empty, full;
static int buffer[SLOTS], in, out;

static void *produce(void *name) {
    for (int item = 0; item < ITEMS; item++) {
        sem_wait(&empty), pthread_mutex_lock(&lock);
        buffer[in] = item, in = (in + 1) % SLOTS;
        pthread_mutex_unlock(&lock), sem_post(&full);
    }
    return name;
}

static void *consume(void *name) {
    for (int count = 0; count < ITEMS; count++) {
        sem_wait(&full), pthread_mutex_lock(&lock);
        int item = buffer[out];
        out = (out + 1) % SLOTS;
        pthread_mutex_unlock(&lock), sem_post(&empty);
        printf("consumer %ld has %d\n", (long)name, item);
    }
    return name;
}

int main(void) {
    pthread_t threads[2 * PAIRS];
    sem_init(&empty, 0, SLOTS), sem_init(&full, 0, 0);
    for (long it = 0; it < 2 * PAIRS; it++) pthread_create(&threads[it], NULL, it % 2 ? consume : produce, (void *)it);
    for (int it = 0; it < 2 * PAIRS; it++) pthread_join(threads[it], NULL);
}
