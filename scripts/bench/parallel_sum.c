// Four threads sum ten million numbers. Their totals lie side by side.
#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 4, NUMBERS = 10000000, SHARE = NUMBERS / THREADS };

static int *numbers;
static long totals[THREADS];

static void *add_up(void *given) {
    long part = (long)given;
    for (long at = part * SHARE; at < (part + 1) * SHARE; at++) totals[part] += numbers[at];
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    long sum = 0;
    numbers = malloc(NUMBERS * sizeof *numbers);
    for (int at = 0; at < NUMBERS; at++) numbers[at] = 1;
    for (long part = 0; part < THREADS; part++) pthread_create(&threads[part], NULL, add_up, (void *)part);
    for (int part = 0; part < THREADS; part++) pthread_join(threads[part], NULL), sum += totals[part];
    return sum != NUMBERS;
}
