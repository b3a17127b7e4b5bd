// What `sync-check --watch` is tried on. The first argument names the case.
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void take_both(pthread_mutex_t *first, pthread_mutex_t *second);

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
static struct table {
    sem_t go;
    int cards[40];
    char name[16];
} *table;

static void *neighbour(void *unused) {
    take_both(&right, &left);
    return unused;
}

static void threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, neighbour, NULL);
    take_both(&left, &right);
    pthread_join(thread, NULL);
}

static void crowd(void) {
    for (int count = 0; count < 200; count++) {
        if (fork() == 0) exit(sem_wait(&table->go));
    }
}

// Each run takes the other branch.
static void fickle(const char *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    int is_odd = write(file, "x", 1) == 1 && lseek(file, 0, SEEK_CUR) % 2;
    if (fork() == 0) exit(0);
    for (int card = 0; card < 9; card++) table->cards[2 * card + is_odd] = 1;
}

static void noisy(void) {
    if (fork() == 0) exit(0);
    int luck;
    if (read(open("/dev/urandom", O_RDONLY), &luck, sizeof luck) > 0) fprintf(stderr, "luck %d\033[2J\r\n", luck);
    printf("held back\n");
    strcpy(table->name, "a\033[Hb");
    for (int card = 0; card < 40; card++) table->cards[card] = card + 100;
}

// No step comes for minutes.
static void computing(void) {
    if (fork() == 0) exit(0);
    table->cards[0] = 1;
    for (volatile long lap = 0; lap < 1L << 40; lap++) {}
}

int main(int count, char **words) {
    table = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(&table->go, 1, 0);
    const char *name = count > 1 ? words[1] : "";
    if (!strcmp(name, "threads")) threads();
    if (!strcmp(name, "crowd")) crowd();
    if (!strcmp(name, "fickle")) fickle(words[2]);
    if (!strcmp(name, "noisy")) noisy();
    if (!strcmp(name, "computing")) computing();
    if (!strcmp(name, "exec") && fork() == 0) execv(words[2], words + 2);
    while (wait(NULL) > 0) {}
}
