// A small random program that mixes the kernel's objects and the C library's locks. The first argument is its seed.
// It prints what each of its operations gave, in one line. With a second argument it lists the operations.
#include "common.h"

enum { MOST_TASKS = 3, MOST_OPERATIONS = 3, LOG_SIZE = 64 };

static struct {
    sem_t sem;
    pthread_mutex_t mutex;
    pthread_cond_t news;
    pthread_rwlock_t room;
    atomic_int words[2];
    int under_mutex, under_room;
    char logs[MOST_TASKS][LOG_SIZE];
} *table;
static int ends[2], sockets[2], set, queue, file, first;
static struct timespec later;
static volatile sig_atomic_t signals, last_sender;
static pid_t children[MOST_TASKS];

struct task {
    int me;
    char log[LOG_SIZE];
};
struct note {
    long type;
    char card;
};

static void note(struct task *task, long result) {
    size_t length = strlen(task->log);
    snprintf(task->log + length, LOG_SIZE - length, "%ld,", result);
}

static void count(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    signals++;
    last_sender = info->si_pid == first ? 0 : info->si_pid == children[1] ? 1 : 2;
}

static int change(short by, short flags) { return semop(set, &(struct sembuf){0, by, flags}, 1); }

static int mask(int how) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    return sigprocmask(how, &one, NULL);
}

static int handle(int signal, int flags) {
    return sigaction(signal, &(struct sigaction){.sa_sigaction = count, .sa_flags = SA_SIGINFO | flags}, NULL);
}

static struct timespec soon(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_nsec += 1000000;
    time.tv_sec += time.tv_nsec / 1000000000;
    time.tv_nsec %= 1000000000;
    return time;
}

#define LOG(result) note(task, (result))
#define ME task->me
#define LOCKED(...) pthread_mutex_lock(&table->mutex); __VA_ARGS__; pthread_mutex_unlock(&table->mutex)
#define IN_ROOM(lock, ...) if (lock(&table->room)) LOG(-1); else __VA_ARGS__, pthread_rwlock_unlock(&table->room)

// Each operation, with its family. A program draws its operations from one or two families.
#define OPERATIONS(X) \
    X(0, sem_post(&table->sem)) \
    X(0, sem_post(&table->sem); LOG(0)) \
    X(0, LOG(sem_wait(&table->sem))) \
    X(0, LOG(sem_trywait(&table->sem))) \
    X(0, sem_getvalue(&table->sem, &value); LOG(value)) \
    X(0, LOG(sem_timedwait(&table->sem, &later))) \
    X(0, struct timespec limit = soon(); LOG(sem_timedwait(&table->sem, &limit))) \
    X(1, LOCKED(LOG(table->under_mutex++))) \
    X(1, if (pthread_mutex_trylock(&table->mutex)) LOG(-1); else LOG(table->under_mutex++), pthread_mutex_unlock(&table->mutex)) \
    X(2, LOCKED(LOG(pthread_cond_timedwait(&table->news, &table->mutex, &later)), LOG(table->under_mutex++))) \
    X(2, pthread_cond_signal(&table->news)) \
    X(2, LOCKED(pthread_cond_broadcast(&table->news), LOG(table->under_mutex++))) \
    X(3, IN_ROOM(pthread_rwlock_rdlock, LOG(table->under_room))) \
    X(3, IN_ROOM(pthread_rwlock_tryrdlock, LOG(table->under_room))) \
    X(3, IN_ROOM(pthread_rwlock_wrlock, LOG(table->under_room++))) \
    X(3, IN_ROOM(pthread_rwlock_trywrlock, LOG(table->under_room++))) \
    X(4, LOG(write(ends[1], &ME, 1))) \
    X(4, LOG(write(ends[1], "ab", 2))) \
    X(4, LOG(read(ends[0], &value, 2)); LOG(value)) \
    X(4, LOG(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 0))) \
    X(4, LOG(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 1))) \
    X(4, close(ends[1]); ends[1] = -1) \
    X(4, fcntl(ends[0], F_SETFL, O_NONBLOCK)) \
    X(5, LOG(change(1, 0))) \
    X(5, LOG(change(1, SEM_UNDO))) \
    X(5, LOG(change(-1, IPC_NOWAIT))) \
    X(5, LOG(change(-1, 0))) \
    X(5, LOG(change(0, 0))) \
    X(5, LOG(semctl(set, 0, GETVAL))) \
    X(5, semctl(set, 0, SETVAL, 1)) \
    X(6, msgsnd(queue, &(struct note){1 + ME % 2, (char)(ME + 1)}, 1, 0)) \
    X(6, msgsnd(queue, &(struct note){2, 9}, 1, 0)) \
    X(6, msgrcv(queue, &message, 1, 0, 0); LOG(message.card)) \
    X(6, msgrcv(queue, &message, 1, 2, IPC_NOWAIT); LOG(message.card)) \
    X(7, LOG(write(file, &ME, 1))) \
    X(7, LOG(pread(file, &value, 1, 0)); LOG(value)) \
    X(7, LOG(read(dup(file), &value, 1))) \
    X(7, LOG(lseek(dup(file), 1, SEEK_CUR))) \
    X(7, LOG(lseek(file, 0, SEEK_SET))) \
    X(7, LOG(ftruncate(file, 0))) \
    X(7, struct stat about; fstat(file, &about); LOG(about.st_size)) \
    X(7, LOG(lockf(file, F_TLOCK, 0))) \
    X(8, LOG(atomic_fetch_add(&table->words[0], 1))) \
    X(8, LOG(atomic_load(&table->words[0]))) \
    X(8, LOG(atomic_load(&table->words[1]))) \
    X(8, atomic_store(&table->words[ME % 2], 1)) \
    X(8, LOG(atomic_compare_exchange_strong(&table->words[1], &value, ME + 1))) \
    X(9, LOG(send(sockets[ME % 2], &ME, 1, MSG_NOSIGNAL))) \
    X(9, LOG(recv(sockets[ME % 2], &value, 2, MSG_DONTWAIT)); LOG(value)) \
    X(9, LOG(shutdown(sockets[ME % 2], SHUT_WR))) \
    X(10, kill(first, SIGUSR1)) \
    X(10, kill(first, SIGUSR1); LOG(0)) \
    X(10, sched_yield(); LOG(signals); LOG(last_sender)) \
    X(10, LOG(usleep(1000))) \
    X(10, mask(SIG_BLOCK); sched_yield(); LOG(signals); mask(SIG_UNBLOCK)) \
    X(10, signal(SIGUSR1, SIG_IGN); sched_yield(); handle(SIGUSR1, 0)) \
    X(11, LOG(waitpid(-1, NULL, WNOHANG) > 0)) \
    X(11, handle(SIGCHLD, 0); LOG(signals)) \
    X(11, LOG(usleep(1000))) \
    X(11, if (ME == 0) LOG(wait(NULL) == children[1]))

// The families from this one on need processes.
enum { FAMILIES = 12, FIRST_FAMILY_OF_PROCESSES = 10 };

#define FAMILY(family, ...) family,
#define TEXT(family, ...) #__VA_ARGS__,
static const int families[] = {OPERATIONS(FAMILY)};
static const char *const texts[] = {OPERATIONS(TEXT)};
enum { OPERATION_COUNT = sizeof families / sizeof *families };

static int operations[MOST_TASKS][MOST_OPERATIONS], lengths[MOST_TASKS];

static void perform(struct task *task, int operation) {
    int value = 0, number = 0;
    struct note message = {0, 0};
#define PERFORM(family, ...) if (number++ == operation) { __VA_ARGS__; }
    OPERATIONS(PERFORM)
}

static void *play(void *seat) {
    struct task task = {(int)(long)seat, ""};
    for (int step = 0; step < lengths[task.me]; step++) perform(&task, operations[task.me][step]);
    return memcpy(table->logs[task.me], task.log, LOG_SIZE);
}

static void draw_operations(int tasks, int has_threads, int lists_them) {
    int range = has_threads ? FIRST_FAMILY_OF_PROCESSES : FAMILIES;
    int one = lrand48() % range, other = lrand48() % 3 ? lrand48() % range : one;
    for (int me = 0; me < tasks; me++) {
        lengths[me] = 4 - tasks + lrand48() % 2;
        for (int step = 0; step < lengths[me]; step++) {
            int *operation = &operations[me][step];
            do *operation = lrand48() % OPERATION_COUNT;
            while (families[*operation] != one && families[*operation] != other);
            if (lists_them) printf("%s %d: %s\n", has_threads ? "thread" : "process", me, texts[*operation]);
        }
    }
}

static void set_up(void) {
    pthread_mutexattr_t mutex;
    pthread_condattr_t news;
    pthread_rwlockattr_t room;
    pthread_mutexattr_init(&mutex), pthread_mutexattr_setpshared(&mutex, PTHREAD_PROCESS_SHARED);
    pthread_condattr_init(&news), pthread_condattr_setpshared(&news, PTHREAD_PROCESS_SHARED);
    pthread_rwlockattr_init(&room), pthread_rwlockattr_setpshared(&room, PTHREAD_PROCESS_SHARED);
    if (lrand48() % 4 == 0) pthread_rwlockattr_setkind_np(&room, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_mutex_init(&table->mutex, &mutex), pthread_cond_init(&table->news, &news), pthread_rwlock_init(&table->room, &room);
    int is_shared = lrand48() % 6 != 0;
    sem_init(&table->sem, is_shared, lrand48() % 2);
    assert(pipe(ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    file = memfd_create("", 0), set = semget(IPC_PRIVATE, 1, 0600), queue = msgget(IPC_PRIVATE, 0600);
    first = getpid(), later.tv_sec = time(NULL) + 5;
    handle(SIGUSR1, lrand48() % 2 ? SA_RESTART : 0);
}

int main(int argument_count, char **words) {
    srand48(atol(words[1]) * 2654435761L);
    int has_threads = lrand48() % 5 == 0, tasks = 2 + (lrand48() % 3 == 0);
    draw_operations(tasks, has_threads, argument_count > 2);
    if (argument_count > 2) return 0;
    if (has_threads) table = calloc(1, sizeof *table);
    else SHARED(table);
    set_up();

    pthread_t threads[MOST_TASKS];
    for (long me = 1; me < tasks; me++) {
        if (has_threads) pthread_create(&threads[me], NULL, play, (void *)me);
        else if ((children[me] = fork()) == 0) play((void *)me), _exit(0);
    }
    play(NULL);
    for (int me = 1; me < tasks; me++) {
        if (has_threads) pthread_join(threads[me], NULL);
        else while (waitpid(children[me], NULL, 0) < 0 && errno == EINTR) {}
    }
    semctl(set, 0, IPC_RMID), msgctl(queue, IPC_RMID, NULL);
    printf("%s|%s|%s\n", table->logs[0], table->logs[1], table->logs[2]);
}
