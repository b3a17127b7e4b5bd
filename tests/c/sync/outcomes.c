// Each program prints one line, which depends on the order. `--all` must bring about every line.
#include "common.h"

static pid_t children[3];

#define IN_CHILDREN(count) \
    for (int seat = 0; seat < count; seat++) if ((children[seat] = fork()) == 0) for (;; exit(0))

static void wait_in_turn(void) {
    for (int seat = 0; seat < 3 && children[seat]; seat++) waitpid(children[seat], NULL, 0);
}

static void reaping(void) {
    IN_CHILDREN(3) exit(seat);
    for (int status; wait(&status) > 0;) printf("%d", WEXITSTATUS(status));
}

// None of this conflicts with the same in another process.
static void look_round(void) {
    FILE *file = fopen("/proc/self/exe", "r");
    assert(file && fseek(file, 1, SEEK_SET) == 0 && fgetc(file) == 'E');
    puts("I pass");
}

// Which of them it has reaped makes no order, until it looks at something in between.
static void reaping_blindly(void) {
    sem_t *SHARED(lock);
    sem_init(lock, 1, 1);
    IN_CHILDREN(4) { if (seat < 2) sem_wait(lock), sem_post(lock); else look_round(); }
    WAIT_FOR_ALL
}

static void reaping_one_of_two(void) {
    volatile struct { int done[2]; } *SHARED(table);
    IN_CHILDREN(2) table->done[seat] = 1;
    wait(NULL), printf("%d%d", table->done[0], table->done[1]), wait(NULL);
}

static void reaping_for_the_status(void) {
    int status = 0;
    IN_CHILDREN(2) exit(seat);
    for (int count = 0; count < 2; count++) wait(&status);
    printf("%d", WEXITSTATUS(status));
}

static void reaping_in_sight(void) {
    IN_CHILDREN(2) if (seat == 1) printf("%d", kill(children[0], 0) == 0);
    WAIT_FOR_ALL
}

static void taking_turns(void) {
    int set = semget(IPC_PRIVATE, 2, 0600);
    IN_CHILDREN(1) for (int round = 0; round < 5; round++) { SEMOP(set, 0, -1); SEMOP(set, 1, 1); }
    for (int round = 0; round < 5; round++) { SEMOP(set, 0, 1); SEMOP(set, 1, -1); }
    wait_in_turn(), semctl(set, 0, IPC_RMID);
}

static void removing(void) {
    int set = semget(IPC_PRIVATE, 1, 0600);
    IN_CHILDREN(1) { SEMOP(set, 0, -1); printf("%d", errno == EIDRM); }
    semctl(set, 0, IPC_RMID), wait_in_turn();
}

static void looking_for_an_end(void) {
    IN_CHILDREN(1) {}
    printf("%d", waitpid(-1, NULL, WNOHANG) > 0);
}

static void killing(void) {
    volatile int *SHARED(done);
    IN_CHILDREN(1) *done = 1, *done = 2;
    kill(children[0], SIGKILL), wait_in_turn();
    printf("%d", *done);
}

static void note(int signal) { (void)signal; }

static void interrupting(void) {
    sem_t *SHARED(go);
    sem_init(go, 1, 0), sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note}, NULL);
    IN_CHILDREN(1) printf("%d", sem_wait(go) == 0);
    kill(children[0], SIGUSR1), sem_post(go), wait_in_turn();
}

static void piping(void) {
    int ends[2];
    assert(pipe(ends) == 0);
    IN_CHILDREN(2) assert(write(ends[1], &"01"[seat], 1) == 1);
    close(ends[1]);
    for (char card; read(ends[0], &card, 1) == 1;) putchar(card);
    wait_in_turn();
}

static void closing(void) {
    int ends[2];
    assert(pipe(ends) == 0), signal(SIGPIPE, SIG_IGN);
    IN_CHILDREN(1) {}
    close(ends[0]);
    printf("%d", write(ends[1], "x", 1) == 1);
    wait_in_turn();
}

static void queueing(void) {
    struct { long type; char card; } message = {1, 0};
    int queue = msgget(IPC_PRIVATE, 0600);
    IN_CHILDREN(2) message.card = '0' + seat, msgsnd(queue, &message, 1, 0);
    for (int count = 0; count < 2; count++) msgrcv(queue, &message, 1, 0, 0), putchar(message.card);
    wait_in_turn(), msgctl(queue, IPC_RMID, NULL);
}

static void naming(void) {
    IN_CHILDREN(3) if (shm_open(own_name("first"), O_CREAT | O_EXCL | O_RDWR, 0600) >= 0) printf("%d", seat);
    wait_in_turn(), shm_unlink(own_name("first"));
}

static void sharing_an_offset(void) {
    int file = memfd_create("cards", 0);
    char card;
    assert(pwrite(file, "012", 3, 0) == 3);
    IN_CHILDREN(2) assert(read(file, &card, 1) == 1);
    assert(read(file, &card, 1) == 1), putchar(card), wait_in_turn();
}

static void reading_thrice(void) {
    volatile int *SHARED(flag), sum = 0;
    IN_CHILDREN(1) *flag = 1;
    for (int look = 0; look < 3; look++) sum += *flag;
    printf("%d", sum), wait_in_turn();
}

static void having_waited(void) {
    volatile int *SHARED(flag), has_waited = 0;
    IN_CHILDREN(1) *flag = 1;
    while (!*flag) has_waited = 1, usleep(10);
    printf("%d", has_waited), wait_in_turn();
}

static void polling_for_turns(void) {
    struct { sem_t lock; int turn; } *SHARED(table);
    sem_init(&table->lock, 1, 1);
    IN_CHILDREN(2) for (int round = 0; round < 2; round++) for (int is_done = 0; !is_done; usleep(10)) {
        sem_wait(&table->lock);
        is_done = table->turn % 2 == seat;
        table->turn += is_done;
        sem_post(&table->lock);
    }
    wait_in_turn(), printf("%d", table->turn);
}

// Where the first child keeps the lock, its SIGCHLD finds the parent about to swap.
static void swapping_beside_an_end(void) {
    struct { sem_t lock; atomic_int card; int seen[2]; } *SHARED(table);
    sem_init(&table->lock, 1, 1);
    IN_CHILDREN(2) {
        sem_wait(&table->lock), table->seen[seat] = atomic_exchange(&table->card, seat + 2);
        if (seat == 1) sem_post(&table->lock);
    }
    int seen = atomic_exchange(&table->card, 1);
    waitpid(children[0], NULL, 0), kill(children[1], SIGKILL), wait(NULL);
    printf("%d%d", seen, table->seen[0]);
}

// If the child has begun to read by then, it waits for ever.
static void unblocking(void) {
    int ends[2];
    assert(pipe(ends) == 0);
    IN_CHILDREN(1) assert(read(ends[0], &(char){0}, 1) < 0);
    fcntl(ends[0], F_SETFL, O_NONBLOCK), wait_in_turn();
}

static void comparing(void) {
    struct { char text[8]; } *SHARED(table);
    strcpy(table->text, "KH");
    IN_CHILDREN(1) table->text[1] = 'S';
    printf("%d", strcmp(table->text, "KS") == 0), wait_in_turn();
}

// Whoever gives up first lets the other in, unless that has given up too.
static void timing_out(void) {
    sem_t *SHARED(go);
    struct timespec deadline;
    sem_init(go, 1, 0);
    IN_CHILDREN(2) {
        clock_gettime(CLOCK_REALTIME, &deadline), deadline.tv_sec += 1;
        if (sem_timedwait(go, &deadline) < 0) printf("%d", seat), sem_post(go);
    }
    wait_in_turn();
}

static void trying_to_write(void) {
    pthread_rwlock_t *SHARED(lock);
    int *SHARED(card);
    pthread_rwlockattr_t shared;
    pthread_rwlockattr_init(&shared), pthread_rwlockattr_setpshared(&shared, 1), pthread_rwlock_init(lock, &shared);
    IN_CHILDREN(1) {
        if (pthread_rwlock_trywrlock(lock) != 0) putchar('2');
        else printf("%d", *card), pthread_rwlock_unlock(lock);
    }
    pthread_rwlock_wrlock(lock), *card = 1, pthread_rwlock_unlock(lock), wait_in_turn();
}

static void ringing(void) {
    IN_CHILDREN(2) alarm(1), pause();
    printf("%d", wait(NULL) == children[1]), wait_in_turn();
}

static void moving_a_folder(void) {
    char folder[] = "/tmp/ct-case-XXXXXX";
    assert(mkdtemp(folder) && chdir(folder) == 0 && mkdir("old", 0700) == 0 && mkdir("old/room", 0700) == 0);
    assert(symlink("new", "link") == 0);
    IN_CHILDREN(1) rename("old", "new");
    printf("%d", access("link/room/.", F_OK) == 0), wait_in_turn();
    unlink("link"), rmdir("new/room"), rmdir("new"), rmdir(folder);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t dealt = PTHREAD_COND_INITIALIZER;
static int cards;

static void *draw(void *name) {
    pthread_mutex_lock(&lock);
    while (cards == 0) pthread_cond_wait(&dealt, &lock);
    cards--, fputs(name, stdout);
    pthread_mutex_unlock(&lock);
    return NULL;
}

static void waking_threads(void) {
    pthread_t players[2];
    for (int seat = 0; seat < 2; seat++) pthread_create(&players[seat], NULL, draw, seat ? "1" : "0");
    for (int seat = 0; seat < 2; seat++) {
        pthread_mutex_lock(&lock), cards++, pthread_cond_signal(&dealt), pthread_mutex_unlock(&lock);
    }
    for (int seat = 0; seat < 2; seat++) pthread_join(players[seat], NULL);
}

static void *read_a_card(void *file) {
    char card;
    assert(read(*(int *)file, &card, 1) == 1);
    return (void *)(long)card;
}

static void threads_at_one_offset(void) {
    int file = memfd_create("cards", 0);
    pthread_t player;
    assert(pwrite(file, "01", 2, 0) == 2), pthread_create(&player, NULL, read_a_card, &file);
    putchar((long)read_a_card(&file)), pthread_join(player, NULL);
}

static void *close_it(void *file) { return close(*(int *)file), NULL; }

static void closing_in_a_thread(void) {
    int file = open("/dev/null", O_WRONLY);
    pthread_t player;
    pthread_create(&player, NULL, close_it, &file);
    printf("%d", write(file, "K", 1) == 1), pthread_join(player, NULL);
}

static pthread_once_t once = PTHREAD_ONCE_INIT;
static void shuffle(void) { cards = 0; }

static void *meet(void *name) {
    pthread_once(&once, shuffle);
    pthread_mutex_lock(&lock);
    if (++cards == 3) pthread_cond_broadcast(&dealt);
    while (cards < 3) pthread_cond_wait(&dealt, &lock);
    pthread_mutex_unlock(&lock);
    return name;
}

// They come in one of six orders, and the two that have waited leave in one of two.
// A spurious wake-up of either adds ten schedules to each order.
static void meeting(void) {
    pthread_t players[3];
    pthread_once(&once, shuffle);
    for (int seat = 0; seat < 3; seat++) pthread_create(&players[seat], NULL, meet, NULL);
    for (int seat = 0; seat < 3; seat++) pthread_join(players[seat], NULL);
}

// These have orders that no search can know of.
static void reading_random_bytes(void) {
    IN_CHILDREN(1) assert(read(open("/dev/urandom", O_RDONLY), &(char){0}, 1) == 1);
    wait_in_turn();
}

static void splicing(void) {
    int ends[2];
    assert(pipe(ends) == 0);
    IN_CHILDREN(1) splice(0, NULL, ends[1], NULL, 1, 0);
    wait_in_turn();
}

static void cancelling(void) {
    pthread_t player;
    cards = 1, pthread_create(&player, NULL, draw, "");
    pthread_cancel(player), pthread_join(player, NULL);
}

int main(int count, char **words) {
    const struct program all[] = {
        PROGRAM(reaping), PROGRAM(looking_for_an_end), PROGRAM(killing), PROGRAM(interrupting),
        PROGRAM(piping), PROGRAM(closing), PROGRAM(queueing), PROGRAM(naming),
        PROGRAM(sharing_an_offset), PROGRAM(reading_thrice), PROGRAM(having_waited),
        PROGRAM(polling_for_turns), PROGRAM(waking_threads), PROGRAM(reading_random_bytes),
        PROGRAM(splicing), PROGRAM(meeting), PROGRAM(comparing), PROGRAM(timing_out), PROGRAM(ringing),
        PROGRAM(moving_a_folder), PROGRAM(trying_to_write), PROGRAM(cancelling), PROGRAM(unblocking),
        PROGRAM(reaping_blindly), PROGRAM(reaping_one_of_two), PROGRAM(reaping_for_the_status),
        PROGRAM(reaping_in_sight), PROGRAM(threads_at_one_offset), PROGRAM(swapping_beside_an_end),
        PROGRAM(taking_turns), PROGRAM(closing_in_a_thread), PROGRAM(removing), {NULL, NULL},
    };
    return count < 2 || run_named(all, words[1]);
}
