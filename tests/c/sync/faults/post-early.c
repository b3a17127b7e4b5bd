// race: the turn is handed on before the card is down. Named semaphores.
#include "../common.h"
int main(void) {
    int file = shm_open(own_name("card"), O_CREAT | O_EXCL | O_RDWR, 0600);
    sem_t *turn = sem_open(own_name("turn"), O_CREAT | O_EXCL, 0600, 0);
    assert(file >= 0 && turn != SEM_FAILED && ftruncate(file, 4096) == 0);
    int *card = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    IN_CHILD {
        if (!FIXED) sem_post(turn);
        *card = 13; // HERE
        if (FIXED) sem_post(turn);
    }
    sem_wait(turn);
    int seen = *card; // HERE
    WAIT_FOR_ALL
    printf("%d\n", seen);
    shm_unlink(own_name("card"));
    sem_unlink(own_name("turn"));
}
