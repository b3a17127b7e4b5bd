// deadlock: the card can come after the player has looked, and before it says that it sleeps.
// Every access is under the lock, so there is no race.
//
//     cc -g -pthread lost-wakeup.c && sync-check ./a.out     then again with -DFIXED
#include <semaphore.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct table {
    sem_t lock, wake;
    bool has_card, sleeps;
};

static void await_card(struct table *table) {
    sem_wait(&table->lock);
    bool must_sleep = !table->has_card;
#ifndef FIXED
    sem_post(&table->lock);
    sem_wait(&table->lock);
#endif
    table->sleeps = must_sleep;
    sem_post(&table->lock);
    if (must_sleep) sem_wait(&table->wake);
}

static void deal_card(struct table *table) {
    sem_wait(&table->lock);
    table->has_card = true;
    if (table->sleeps) sem_post(&table->wake);
    sem_post(&table->lock);
}

int main(void) {
    struct table *table =
        mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(&table->lock, 1, 1);
    sem_init(&table->wake, 1, 0);
    if (fork() == 0) {
        await_card(table);
        return 0;
    }
    deal_card(table);
    wait(NULL);
}
