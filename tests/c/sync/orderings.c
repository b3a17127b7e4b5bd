// Each way of ordering two processes. With a second argument the way is not used, which is a race.
#include "common.h"
#include <mqueue.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#define FLAG(word) __atomic_load_n(&word, __ATOMIC_ACQUIRE)
#define RAISE(word) __atomic_store_n(&word, 1, __ATOMIC_RELEASE)

static struct table {
    sem_t semaphore;
    pthread_mutex_t mutex;
    pthread_cond_t condition;
    pthread_rwlock_t rwlock;
    pthread_spinlock_t spin;
    pthread_barrier_t barrier;
    int word, card;
} *table;
static int is_broken, ends[2];
static volatile int seen;
static char byte;
static pid_t child;

// The child writes the card and gives; the parent takes and reads it.
#define HAND_OVER(give, take) do { \
    if ((child = fork()) == 0) { table->card = 13; give; exit(0); } \
    if (!is_broken) { take; } \
    seen = table->card; \
    if (is_broken) { take; } \
    WAIT_FOR_ALL \
    assert(is_broken || seen == 13); \
} while (0)

// Both add to the card under a lock.
#define EXCLUDE(lock, unlock) do { \
    child = fork(); \
    for (int round = 0; round < 3; round++) { \
        if (!is_broken) { lock; } \
        table->card++; \
        if (!is_broken) { unlock; } \
    } \
    if (child == 0) exit(0); \
    WAIT_FOR_ALL \
    assert(is_broken || table->card == 6); \
} while (0)

#define SEND(file) assert(write(file, "K", 1) == 1)
#define RECEIVE(file) assert(read(file, &byte, 1) == 1)

static void make_mutex(int type, int protocol) {
    pthread_mutexattr_t between;
    pthread_mutexattr_init(&between);
    pthread_mutexattr_setpshared(&between, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_settype(&between, type);
    pthread_mutexattr_setprotocol(&between, protocol);
    pthread_mutex_init(&table->mutex, &between);
}

static sigset_t block(int number) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signals;
}

static volatile sig_atomic_t handled;
static void handle(int number) { handled = number; }

static void unnamed_semaphore(void) {
    sem_init(&table->semaphore, 1, 0);
    HAND_OVER(sem_post(&table->semaphore), sem_wait(&table->semaphore));
}

static void polled_semaphore(void) {
    sem_init(&table->semaphore, 1, 0);
    HAND_OVER(sem_post(&table->semaphore), while (sem_trywait(&table->semaphore)) {});
}

static void named_semaphore(void) {
    sem_t *lock = sem_open(own_name("lock"), O_CREAT | O_EXCL, 0600, 1);
    sem_unlink(own_name("lock"));
    EXCLUDE(sem_wait(lock), sem_post(lock));
}

static void system_v_semaphore(void) {
    int set = semget(IPC_PRIVATE, 2, 0600);
    semctl(set, 1, SETVAL, 1);
    EXCLUDE(SEMOP(set, 1, -1), SEMOP(set, 1, 1));
    semctl(set, 0, IPC_RMID);
}

static void system_v_zero(void) {
    int set = semget(IPC_PRIVATE, 1, 0600);
    semctl(set, 0, SETVAL, 1);
    HAND_OVER(semctl(set, 0, SETVAL, 0), SEMOP(set, 0, 0));
    semctl(set, 0, IPC_RMID);
}

static void mutex(void) {
    make_mutex(PTHREAD_MUTEX_RECURSIVE, PTHREAD_PRIO_NONE);
    EXCLUDE(pthread_mutex_lock(&table->mutex), pthread_mutex_unlock(&table->mutex));
}

static void inheriting_mutex(void) {
    make_mutex(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_PRIO_INHERIT);
    EXCLUDE(pthread_mutex_lock(&table->mutex), pthread_mutex_unlock(&table->mutex));
}

static void condition(void) {
    pthread_condattr_t between;
    pthread_condattr_init(&between);
    pthread_condattr_setpshared(&between, PTHREAD_PROCESS_SHARED);
    pthread_cond_init(&table->condition, &between);
    make_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_PRIO_NONE);
    HAND_OVER(
        pthread_mutex_lock(&table->mutex); table->word = 1; pthread_mutex_unlock(&table->mutex); pthread_cond_signal(&table->condition),
        pthread_mutex_lock(&table->mutex); while (!table->word) { pthread_cond_wait(&table->condition, &table->mutex); } pthread_mutex_unlock(&table->mutex));
}

static void read_write_lock(void) {
    pthread_rwlockattr_t between;
    pthread_rwlockattr_init(&between);
    pthread_rwlockattr_setpshared(&between, PTHREAD_PROCESS_SHARED);
    pthread_rwlock_init(&table->rwlock, &between);
    IN_CHILD pthread_rwlock_rdlock(&table->rwlock), seen = table->card, pthread_rwlock_unlock(&table->rwlock);
    EXCLUDE(pthread_rwlock_wrlock(&table->rwlock), pthread_rwlock_unlock(&table->rwlock));
}

static void spin_lock(void) {
    pthread_spin_init(&table->spin, PTHREAD_PROCESS_SHARED);
    EXCLUDE(pthread_spin_lock(&table->spin), pthread_spin_unlock(&table->spin));
}

static void barrier(void) {
    pthread_barrierattr_t between;
    pthread_barrierattr_init(&between);
    pthread_barrierattr_setpshared(&between, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&table->barrier, &between, 2);
    HAND_OVER(pthread_barrier_wait(&table->barrier), pthread_barrier_wait(&table->barrier));
}

static void test_and_set(void) {
    volatile int *word = &table->word;
    EXCLUDE(while (*word || __sync_lock_test_and_set(word, 1)) {}, __asm__ volatile("" ::: "memory"); *word = 0);
}

static void raise_flag(void) { RAISE(table->word); }
static int flag(void) { return FLAG(table->word); }

static void atomic_flag_in_a_macro(void) {
    HAND_OVER(raise_flag(), while (!flag()) sched_yield());
}

static void end_of_a_child(void) {
    HAND_OVER(, while (waitpid(child, NULL, WNOHANG) == 0) usleep(10));
}

static void ignored_children(void) {
    signal(SIGCHLD, SIG_IGN);
    HAND_OVER(, wait(NULL));
}

static void stop_of_a_child(void) {
    HAND_OVER(raise(SIGSTOP), waitpid(child, NULL, WUNTRACED); kill(child, SIGCONT));
}

static void plain_pipe(void) {
    assert(pipe(ends) == 0);
    HAND_OVER(SEND(ends[1]), RECEIVE(ends[0]));
}

static void end_of_a_pipe(void) {
    assert(pipe(ends) == 0);
    HAND_OVER(, close(ends[1]); assert(read(ends[0], &byte, 1) == 0));
}

static void polled_pipe(void) {
    assert(pipe(ends) == 0);
    struct pollfd readable = {ends[0], POLLIN, 0};
    HAND_OVER(SEND(ends[1]), assert(poll(&readable, 1, 60000) == 1));
}

static void fifo(void) {
    char path[99];
    sprintf(path, "/dev/shm%s", own_name("fifo"));
    assert(mkfifo(path, 0600) == 0);
    HAND_OVER(open(path, O_WRONLY), open(path, O_RDONLY));
    unlink(path);
}

static void socket_pair(void) {
    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    HAND_OVER(SEND(ends[1]), assert(recv(ends[0], &byte, 1, 0) == 1));
}

static void pseudo_terminal(void) {
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    assert(unlockpt(master) == 0);
    int terminal = open(ptsname(master), O_RDWR | O_NOCTTY);
    HAND_OVER(SEND(terminal), RECEIVE(master));
}

static void event_file(void) {
    int file = eventfd(0, 0);
    eventfd_t count;
    HAND_OVER(eventfd_write(file, 1), eventfd_read(file, &count));
}

static void system_v_queue(void) {
    int queue = msgget(IPC_PRIVATE, 0600);
    struct { long type; char text; } message = {1, 0};
    HAND_OVER(msgsnd(queue, &message, 1, 0), msgrcv(queue, &message, 1, 0, 0));
    msgctl(queue, IPC_RMID, NULL);
}

static void posix_queue(void) {
    struct mq_attr small = {.mq_maxmsg = 1, .mq_msgsize = 1};
    mqd_t queue = mq_open(own_name("queue"), O_CREAT | O_RDWR, 0600, &small);
    mq_unlink(own_name("queue"));
    HAND_OVER(mq_send(queue, "K", 1, 0), assert(mq_receive(queue, &byte, 1, NULL) == 1));
}

static void record_lock(void) {
    int file = fileno(tmpfile());
    EXCLUDE(assert(lockf(file, F_LOCK, 0) == 0), assert(lockf(file, F_ULOCK, 0) == 0));
}

static void file_lock_until_close(void) {
    char path[99];
    int file = -1;
    sprintf(path, "/proc/self/fd/%d", fileno(tmpfile()));
    EXCLUDE(flock(file = open(path, O_RDONLY), LOCK_EX), close(file));
}

static void lock_file(void) {
    const char *name = own_name("lock-file");
    EXCLUDE(while (shm_open(name, O_CREAT | O_EXCL, 0600) < 0) usleep(100), shm_unlink(name));
}

static void awaited_signal(void) {
    sigset_t signals = block(SIGRTMIN);
    HAND_OVER(sigqueue(getppid(), SIGRTMIN, (union sigval){0}), sigwaitinfo(&signals, NULL));
}

static void signal_file(void) {
    sigset_t signals = block(SIGUSR1);
    struct signalfd_siginfo info;
    HAND_OVER(kill(getppid(), SIGUSR1), assert(read(signalfd(-1, &signals, 0), &info, sizeof info) > 0));
}

static void handler_and_a_spin(void) {
    signal(SIGUSR1, handle);
    HAND_OVER(kill(getppid(), SIGUSR1), while (!handled) {});
}

static void sigchld(void) {
    sigset_t none;
    sigemptyset(&none);
    block(SIGCHLD);
    signal(SIGCHLD, handle);
    HAND_OVER(, sigsuspend(&none));
}

int main(int argc, char **argv) {
    SHARED(table);
    is_broken = argc > 2;
    return run_named((struct program[]){
        PROGRAM(unnamed_semaphore), PROGRAM(polled_semaphore), PROGRAM(named_semaphore),
        PROGRAM(system_v_semaphore), PROGRAM(system_v_zero), PROGRAM(mutex), PROGRAM(inheriting_mutex),
        PROGRAM(condition), PROGRAM(read_write_lock), PROGRAM(spin_lock), PROGRAM(barrier),
        PROGRAM(test_and_set), PROGRAM(atomic_flag_in_a_macro), PROGRAM(end_of_a_child),
        PROGRAM(ignored_children), PROGRAM(stop_of_a_child), PROGRAM(plain_pipe), PROGRAM(end_of_a_pipe),
        PROGRAM(polled_pipe), PROGRAM(fifo), PROGRAM(socket_pair), PROGRAM(event_file),
        PROGRAM(pseudo_terminal),
        PROGRAM(system_v_queue), PROGRAM(posix_queue), PROGRAM(record_lock), PROGRAM(file_lock_until_close),
        PROGRAM(lock_file), PROGRAM(awaited_signal), PROGRAM(signal_file), PROGRAM(handler_and_a_spin),
        PROGRAM(sigchld), {0}}, argv[1]);
}
