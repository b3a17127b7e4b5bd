// deadlock: one wrong lock order, in two places. The semaphores are reached through a struct of pointers.
// says: left
// says: right
#include "../common.h"

static void *region(size_t size) { return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0); }

int main(void) {
    struct { sem_t *left, *right, *noon; } *table = region(sizeof *table);
    table->left = region(sizeof(sem_t));
    table->right = region(sizeof(sem_t));
    table->noon = region(2 * sizeof(sem_t));
    sem_init(table->left, 1, 1), sem_init(table->right, 1, 1), sem_init(table->noon, 1, 0), sem_init(table->noon + 1, 1, 0);
    IN_CHILD {
        sem_wait(FIXED ? table->left : table->right);
        sem_wait(FIXED ? table->right : table->left);
        sem_post(table->left), sem_post(table->right), sem_post(table->noon), sem_wait(table->noon + 1);
        sem_wait(FIXED ? table->left : table->right);
        sem_wait(FIXED ? table->right : table->left);
        sem_post(table->left), sem_post(table->right);
    }
    sem_wait(table->left);
    sem_wait(table->right);
    sem_post(table->left), sem_post(table->right), sem_post(table->noon + 1), sem_wait(table->noon);
    sem_wait(table->left);
    sem_wait(table->right);
    sem_post(table->left), sem_post(table->right);
    WAIT_FOR_ALL
}
