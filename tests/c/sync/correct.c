// Correct programs that a checker could easily get wrong. Each asserts that it behaved as it does alone.
#include "common.h"
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/timerfd.h>
#include <sys/times.h>
#include <sys/uio.h>

static volatile sig_atomic_t handled;
static void handle(int number) { handled += number > 0; }

static void catch(int number, int flags) {
    struct sigaction action = {.sa_handler = handle, .sa_flags = flags};
    sigaction(number, &action, NULL);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

// The call must take this long on the program's clock, and hardly longer.
#define TAKES(length, call) do { \
    double start = seconds(); \
    assert(call); \
    assert(seconds() - start >= length && seconds() - start < length + 0.1); \
} while (0)

// The routines for strings load whole vectors, which reach into the neighbours' bytes.
static void neighbouring_strings(void) {
    char (*names)[680][6];
    SHARED(names);
    for (int seat = 0; seat < 2; seat++) IN_CHILD for (int at = seat; at < 680; at += at < 24 || at > 655 ? 2 : 158) {
        char copy[32], *name = (*names)[at];
        snprintf(name, 6, "p-%d", at % 100);
        strcpy(copy, name), strncpy(copy, name, 6), strcat(copy, name), sprintf(copy, "%s%.2s", name, name);
        assert(strlen(name) < 5 && strcmp(name, "z") && strncmp(name, "p-", 2) == 0 && memcmp(name, copy, 3) == 0);
        assert(strchr(name, '-') && strrchr(name, 'p') && memchr(name, '-', 4) && strstr(name, "p-") && strspn(name, "p") == 1);
        assert(atoi(name + 2) == at % 100 && strcasecmp(name, "Z") && strnlen(name, 2) == 2 && strcspn(name, "-") == 1);
        memset(name, 0, 5 + handled), memcpy(name, copy, 5 + handled);
    }
    WAIT_FOR_ALL
}

static void large_copies(void) {
    char (*halves)[2][40000], own[40000];
    SHARED(halves);
    for (int seat = 0; seat < 2; seat++) IN_CHILD {
        memset((*halves)[seat], 'a' + seat, sizeof own - handled);
        memcpy(own, (*halves)[seat], sizeof own - handled);
        assert(own[0] == 'a' + seat && own[sizeof own - 1] == own[0]);
    }
    WAIT_FOR_ALL
}

static void pointers_to_itself(void) {
    struct node { struct node *next; long value; } *node;
    SHARED(node);
#ifdef __aarch64__
    IN_CHILD __asm__ volatile("str %0, [%0]; stp %0, %0, [%0]; ldr %0, [%0]" : "+r"(node) : : "memory");
#else
    IN_CHILD __asm__ volatile("mov %0, (%0); add %0, 8(%0); mov (%0), %b0" : "+r"(node) : : "memory");
#endif
    WAIT_FOR_ALL
    assert(node->next == node && node->value == (long)node);
}

static void remapping(void) {
    int file = memfd_create("table", 0);
    int page = getpagesize();
    assert(ftruncate(file, 3 * page) == 0);
    char *first = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    IN_CHILD {
        char *last = mmap(NULL, page, PROT_WRITE, MAP_SHARED, file, 2 * page);
        *last = 7, munmap(first, page), first[page] = 8;
    }
    first[0] = 6;
    WAIT_FOR_ALL
    first = mremap(first, 2 * page, 3 * page, MREMAP_MAYMOVE);
    assert(first[0] == 6 && first[page] == 8 && first[2 * page] == 7 && msync(first, page, MS_SYNC) == 0);
}

static void attachments(void) {
    struct shmid_ds status;
    int segment = shmget(IPC_PRIVATE, 64, 0600), *card = shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL);
    IN_CHILD *card = 13, shmdt(card);
    while (shmctl(segment, IPC_STAT, &status) == 0 && status.shm_nattch > 1) usleep(1000);
    assert(status.shm_nattch == 1 && *card == 13 && shmdt(card) == 0 && shmctl(segment, IPC_STAT, &status) == -1);
    WAIT_FOR_ALL
}

// The checker keeps a copy of what has been read, and each of these must show through it.
static void other_ways_to_write(void) {
    long page = sysconf(_SC_PAGESIZE);
    int file = memfd_create("cards", 0);
    assert(ftruncate(file, 2 * page) == 0);
    volatile char *whole = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    volatile char *card = mmap(NULL, page, PROT_READ, MAP_SHARED, file, page);
    IN_CHILD {}
    assert(*card == 0);
    whole[page] = 1;
    assert(*card == 1);
    assert(pwrite(file, "\2", 1, page) == 1 && *card == 2);
    *(volatile double *)(whole + page) += 1;
    assert(*card == 0);
    *(volatile int *)(whole + page - 2) = 0x03030303;
    assert(*card == 3);
    WAIT_FOR_ALL
}

static void *play_and_leave(void *card) {
    *(int *)card = 1;
    return NULL;
}

static void *play_and_exit(void *card) {
    play_and_leave(card);
    exit(0);
}

// None of these children ends in a step of its first thread, and yet each ends before its wait does.
static void ends_by_other_hands(void) {
    int *card, ready[2];
    SHARED(card);
    assert(pipe(ready) == 0);
    for (int round = 0; round < 24; round++) {
        pthread_t thread;
        *card = 0;
        IN_CHILD {
            if (round % 3 < 2) pthread_create(&thread, NULL, round % 3 ? play_and_exit : play_and_leave, card);
            if (round % 3 == 0) pthread_exit(NULL);
            if (round % 3 == 2) {
                pid_t victim = getpid();
                IN_CHILD assert(read(ready[0], &round, 1) == 1 && kill(victim, SIGKILL) == 0);
                assert(write(ready[1], "", 1) == 1);
                *card = 1;
            }
            pause();
        }
        assert(wait(NULL) > 0 && *card <= 1);
    }
}

static void shared_memory_in_system_calls(void) {
    struct { int ends[2], status; char text[2][4]; struct timespec nap; } *table;
    SHARED(table);
    assert(pipe(table->ends) == 0);
    struct iovec out = {table->text[0], 4}, in = {table->text[1], 4};
    IN_CHILD strcpy(out.iov_base, "ace"), assert(writev(table->ends[1], &out, 1) == 4), exit(5);
    assert(readv(table->ends[0], &in, 1) == 4 && in.iov_base == table->text[1] && !strcmp(in.iov_base, "ace"));
    assert(wait(&table->status) > 0 && WEXITSTATUS(table->status) == 5 && nanosleep(&table->nap, NULL) == 0);
}

static struct { sem_t lock; int count; } *counter;

static _Atomic int have_counted;

static void *count(void *unused) {
    sem_wait(&counter->lock), counter->count++, sem_post(&counter->lock);
    have_counted++;
    return unused;
}

static void threads(void) {
    SHARED(counter);
    sem_init(&counter->lock, 1, 1);
    pid_t child = fork();
    pthread_t two[2];
    for (int index = 0; index < 2; index++) pthread_create(&two[index], NULL, count, NULL);
    while (!have_counted) {}
    if (child == 0) pthread_exit(NULL);
    for (int index = 0; index < 2; index++) pthread_join(two[index], NULL);
    WAIT_FOR_ALL
    assert(counter->count == 4);
}

static void *become_true(void *unused) {
    execlp("true", "true", NULL);
    return unused;
}

static void other_ways_to_start(void) {
    int *card, status;
    pthread_t thread;
    char line[9];
    SHARED(card);
    if (vfork() == 0) *card = 1, _exit(0);
    assert(*card == 1 && wait(NULL) > 0 && WEXITSTATUS(system("exit 3")) == 3);
    FILE *said = popen("echo ace", "r");
    assert(fgets(line, sizeof line, said) && !strcmp(line, "ace\n") && pclose(said) == 0);
    IN_CHILD pthread_create(&thread, NULL, become_true, NULL), pause();
    assert(wait(&status) > 0 && status == 0);
}

static void robust_mutex(void) {
    struct { pthread_mutex_t lock; sem_t held; int card; } *table;
    SHARED(table);
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setpshared(&robust, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&table->lock, &robust), sem_init(&table->held, 1, 0);
    IN_CHILD pthread_mutex_lock(&table->lock), sem_post(&table->held), table->card = 13, raise(SIGKILL);
    sem_wait(&table->held);
    assert(pthread_mutex_lock(&table->lock) == EOWNERDEAD && table->card == 13);
    WAIT_FOR_ALL
}

static void undo_at_exit(void) {
    int set = semget(IPC_PRIVATE, 1, 0600), *card;
    SHARED(card);
    semctl(set, 0, SETVAL, 1);
    struct sembuf take = {0, -1, SEM_UNDO};
    for (int seat = 0; seat < 3; seat++) IN_CHILD assert(semop(set, &take, 1) == 0), ++*card;
    assert(semop(set, &take, 1) == 0), ++*card;
    SEMOP(set, 0, 1);
    WAIT_FOR_ALL
    semctl(set, 0, IPC_RMID);
}

static void timeouts(void) {
    int set = semget(IPC_PRIVATE, 1, 0600), ends[2], timer = timerfd_create(CLOCK_MONOTONIC, 0);
    assert(pipe(ends) == 0);
    IN_CHILD {}
    struct timespec minute = {60, 0};
    struct timeval hour = {3600, 0};
    struct itimerspec once = {.it_value = minute};
    struct sembuf take = {0, -1, 0};
    struct epoll_event event;
    sigset_t none;
    fd_set readable;
    long expiries;
    sigemptyset(&none);
    FD_ZERO(&readable);
    FD_SET(ends[0], &readable);
    TAKES(3600, sleep(3600) == 0);
    TAKES(60, semtimedop(set, &take, 1, &minute) == -1 && errno == EAGAIN);
    TAKES(60, sigtimedwait(&none, NULL, &minute) == -1 && errno == EAGAIN);
    TAKES(60, poll(NULL, 0, 60000) == 0);
    TAKES(60, epoll_wait(epoll_create1(0), &event, 1, 60000) == 0);
    TAKES(3600, select(ends[0] + 1, &readable, NULL, NULL, &hour) == 0 && !FD_ISSET(ends[0], &readable) && !hour.tv_sec);
    TAKES(60, timerfd_settime(timer, 0, &once, NULL) == 0 && read(timer, &expiries, 8) == 8);
    catch(SIGALRM, 0);
    TAKES(5, alarm(5) == 0 && sleep(100) >= 94 && handled == 1);
    timer_t posix;
    TAKES(60, !timer_create(CLOCK_REALTIME, NULL, &posix) && !timer_settime(posix, 0, &once, NULL) && pause() == -1);
    semctl(set, 0, IPC_RMID);
    WAIT_FOR_ALL
}

static void generous_timeout(void) {
    sem_t *turn;
    SHARED(turn);
    sem_init(turn, 1, 0);
    alarm(120);
    IN_CHILD sleep(60);
    IN_CHILD sleep(1), sem_post(turn);
    struct timespec deadline = {time(NULL) + 3, 0};
    assert(sem_timedwait(turn, &deadline) == 0);
    WAIT_FOR_ALL
}

static void watching_the_clock(void) {
    IN_CHILD for (time_t end = time(NULL) + 2; time(NULL) < end;) {}
    for (clock_t end = clock() + CLOCKS_PER_SEC / 100; clock() < end;) {}
    WAIT_FOR_ALL
}

static void polling_until_an_alarm(void) {
    volatile int *never;
    SHARED(never);
    catch(SIGALRM, SA_RESTART);
    IN_CHILD for (alarm(30); !handled && !*never;) {}
    for (alarm(30); !handled;) {}
    WAIT_FOR_ALL
}

static void counting_processor_time(void) {
    struct itimerval soon = {.it_value = {0, 20000}};
    catch(SIGVTALRM, 0);
    IN_CHILD for (setitimer(ITIMER_VIRTUAL, &soon, NULL); !handled;) {}
    clock_t start = times(NULL);
    sleep(2);
    assert(times(NULL) - start >= 2 * sysconf(_SC_CLK_TCK));
    WAIT_FOR_ALL
}

// Both last far longer than the test's --timeout.
static void long_loops(void) {
    volatile int *limit;
    SHARED(limit);
    *limit = 3000;
    IN_CHILD for (int index = 0; index < *limit; index++) {}
    for (volatile long index = 0; index < 150000000; index++) {}
    WAIT_FOR_ALL
}

static void parent_leaves_first(void) {
    pid_t parent = getpid();
    sem_t *ready;
    SHARED(ready);
    sem_init(ready, 1, 0);
    IN_CHILD while (getppid() == parent) usleep(1000);
    IN_CHILD prctl(PR_SET_PDEATHSIG, SIGKILL), sem_post(ready), pause();
    sem_wait(ready);
}

static void more_than_a_pipe_holds(void) {
    static char cards[300000];
    int ends[2];
    long total = 0;
    assert(pipe(ends) == 0);
    IN_CHILD {
        // The end of a child must not cut the write short.
        IN_CHILD usleep(10);
        assert(write(ends[1], cards, sizeof cards) == sizeof cards);
    }
    sleep(1);
    close(ends[1]);
    for (long got; (got = read(ends[0], cards, 50000)) > 0;) total += got;
    WAIT_FOR_ALL
    assert(total == sizeof cards && write(1, cards, sizeof cards) == sizeof cards);
}

static void buffer_that_is_not_flushed_twice(void) {
    printf("dealing");
    IN_CHILD _exit(0);
    IN_CHILD execlp("echo", "echo", "-n", "dealing", NULL);
    WAIT_FOR_ALL
}

static void ending_the_children(void) {
    sem_t *never;
    SHARED(never);
    sem_init(never, 1, 0);
    IN_CHILD sem_wait(never);
    IN_CHILD for (;;) {}
    IN_CHILD for (;;) sleep(1);
    signal(SIGTERM, SIG_IGN);
    sleep(5);
    kill(0, SIGTERM);
    WAIT_FOR_ALL
}

int main(int argc, char **argv) {
    return run_named((struct program[]){
        PROGRAM(neighbouring_strings), PROGRAM(large_copies), PROGRAM(pointers_to_itself), PROGRAM(remapping),
        PROGRAM(attachments), PROGRAM(shared_memory_in_system_calls), PROGRAM(threads),
        PROGRAM(other_ways_to_start), PROGRAM(robust_mutex), PROGRAM(undo_at_exit), PROGRAM(timeouts),
        PROGRAM(generous_timeout), PROGRAM(watching_the_clock), PROGRAM(polling_until_an_alarm),
        PROGRAM(counting_processor_time), PROGRAM(other_ways_to_write),
        PROGRAM(ends_by_other_hands),
        PROGRAM(long_loops), PROGRAM(parent_leaves_first), PROGRAM(more_than_a_pipe_holds),
        PROGRAM(buffer_that_is_not_flushed_twice), PROGRAM(ending_the_children), {0}}, argv[argc - 1]);
}
