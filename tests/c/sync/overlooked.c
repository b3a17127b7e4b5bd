// Bugs that a search of all schedules could overlook. Each is fixed with -DFIXED.
#include "common.h"

static void ignore(int signal) { (void)signal; }

// The post wakes nobody. Only under ptrace would the ignored SIGCHLD end the wait.
static void unshared_semaphore(void) {
    sem_t *SHARED(done);
    sem_init(done, FIXED, 0);
    IN_CHILD sem_post(done);
    sem_wait(done);
    WAIT_FOR_ALL
}

// The initialisation forgets who sleeps on the semaphore.
static void late_initialisation(void) {
    sem_t *SHARED(go);
    sem_init(go, 1, 0);
    IN_CHILD sem_wait(go);
    if (!FIXED) sem_init(go, 1, 0);
    sem_post(go);
    WAIT_FOR_ALL
}

// A writer that only waits keeps the second taking of a reader out.
static void preferred_writer(void) {
    pthread_rwlock_t *SHARED(room);
    pthread_rwlockattr_t kind;
    pthread_rwlockattr_init(&kind);
    pthread_rwlockattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    if (!FIXED) pthread_rwlockattr_setkind_np(&kind, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(room, &kind);
    IN_CHILD pthread_rwlock_wrlock(room), pthread_rwlock_unlock(room);
    for (int taking = 0; taking < 2; taking++) pthread_rwlock_rdlock(room);
    for (int taking = 0; taking < 2; taking++) pthread_rwlock_unlock(room);
    WAIT_FOR_ALL
}

static void late_handler(void) {
    if (FIXED) signal(SIGUSR1, ignore);
    IN_CHILD kill(getppid(), SIGUSR1);
    signal(SIGUSR1, ignore);
    WAIT_FOR_ALL
}

// The signal is handled before it is blocked, and so the wait for it never ends.
static void late_mask(void) {
    sigset_t one, none;
    sigemptyset(&none), sigemptyset(&one), sigaddset(&one, SIGUSR1);
    signal(SIGUSR1, ignore);
    if (FIXED) sigprocmask(SIG_BLOCK, &one, NULL);
    IN_CHILD kill(getppid(), SIGUSR1);
    sigprocmask(SIG_BLOCK, &one, NULL);
    sigsuspend(&none);
    WAIT_FOR_ALL
}

// Of two signals of one kind, only the first is kept.
static void first_sender(void) {
    sigset_t one;
    siginfo_t info;
    pid_t children[2];
    sigemptyset(&one), sigaddset(&one, SIGUSR1);
    sigprocmask(SIG_BLOCK, &one, NULL);
    for (int seat = 0; seat < 2; seat++) {
        if ((children[seat] = fork()) == 0) _exit(kill(getppid(), SIGUSR1));
    }
    WAIT_FOR_ALL
    sigwaitinfo(&one, &info);
    assert(info.si_pid == children[0] || (FIXED && info.si_pid == children[1]));
}

static void short_timeout(void) {
    int ends[2];
    assert(pipe(ends) == 0);
    IN_CHILD assert(write(ends[1], "x", 1) == 1);
    assert(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, FIXED ? 11 : 10) == 1);
    WAIT_FOR_ALL
}

static void second_sleep(void) {
    signal(SIGUSR1, FIXED ? SIG_IGN : ignore);
    IN_CHILD usleep(150000), kill(getppid(), SIGUSR1);
    usleep(100000);
    assert(usleep(100000) == 0);
    WAIT_FOR_ALL
}

static void offset_under_two_numbers(void) {
    int file = memfd_create("", 0), ends[2];
    char byte;
    assert(write(file, "ab", 2) == 2 && lseek(file, 0, SEEK_SET) == 0 && pipe(ends) == 0);
    IN_CHILD {
        dup2(file, STDIN_FILENO), close(file);
        assert(write(ends[1], "x", 1) == 1 && read(STDIN_FILENO, &byte, 1) == 1);
    }
    assert(read(ends[0], &byte, 1) == 1);
    if (FIXED) wait(NULL);
    assert(read(file, &byte, 1) == 1 && byte == 'b');
    WAIT_FOR_ALL
}

// The four below have no bug that a run shows.

static void counted_tries(void) {
    sem_t *SHARED(ready);
    sem_init(ready, 1, 0);
    IN_CHILD sem_post(ready);
    for (int tries = 0; tries < 100 && sem_trywait(ready) < 0; tries++) {}
    WAIT_FOR_ALL
}

static void led_by_the_clock(void) {
    int *SHARED(late);
    time_t start = time(NULL);
    IN_CHILD if (time(NULL) > start + 3) *late = 1;
    WAIT_FOR_ALL
}

static void half_an_exit(void) {
    int ends[2];
    char byte;
    assert(pipe(ends) == 0);
    IN_CHILD {}
    close(ends[1]);
    assert(read(ends[0], &byte, 1) == 0 && waitpid(-1, NULL, WNOHANG) > 0);
}

static void printing_the_time(void) {
    IN_CHILD printf("%ld\n", (long)time(NULL));
    WAIT_FOR_ALL
}

// In the three below a handler can meet what it interrupts, in a place that has no step.

static pthread_mutex_t private_mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile int *on_the_stack;

static void take_the_mutex(int signal) {
    (void)signal;
    pthread_mutex_lock(&private_mutex), pthread_mutex_unlock(&private_mutex);
}

static void follow_the_pointer(int signal) { (void)signal, assert(*on_the_stack == 0); }

static void draw_a_number(int signal) { (void)signal, (void)rand(); }

static void handler_with_a_mutex(void) {
    signal(SIGUSR1, take_the_mutex);
    IN_CHILD kill(getppid(), SIGUSR1);
    take_the_mutex(0);
    WAIT_FOR_ALL
}

static void handler_with_a_pointer(void) {
    volatile int busy = 0;
    on_the_stack = &busy;
    signal(SIGUSR1, follow_the_pointer);
    IN_CHILD kill(getppid(), SIGUSR1);
    busy = 1, busy = 0;
    WAIT_FOR_ALL
    on_the_stack = NULL;
}

static void handler_with_a_library(void) {
    int first = (srand(1), rand());
    signal(SIGUSR1, draw_a_number);
    IN_CHILD kill(getppid(), SIGUSR1);
    srand(1);
    assert(rand() == first);
    WAIT_FOR_ALL
}

static void say_it(int signal) { printf("signal %d\n", signal); }

// The signal is blocked everywhere else, so it makes no difference what the handler uses.
static void handler_in_a_wait(void) {
    sigset_t blocked, before;
    sigemptyset(&blocked), sigaddset(&blocked, SIGUSR1), sigprocmask(SIG_BLOCK, &blocked, &before);
    signal(SIGUSR1, say_it);
    IN_CHILD kill(getppid(), SIGUSR1);
    puts("waiting"), sigsuspend(&before);
    WAIT_FOR_ALL
}

static void fail_a_call(int signal) { (void)signal, close(-1); }

static void keep_errno(int signal) {
    int saved = errno;
    fail_a_call(signal);
    errno = saved;
}

static void test_errno(void (*handler)(int)) {
    signal(SIGUSR1, handler);
    IN_CHILD kill(getppid(), SIGUSR1);
    assert(access("/none", F_OK) < 0 && errno == ENOENT);
    WAIT_FOR_ALL
}

static void handler_changes_errno(void) { test_errno(fail_a_call); }
static void handler_keeps_errno(void) { test_errno(keep_errno); }

// Whoever prints first sets the buffer up, and only one thread draws numbers.
static void *greet(void *name) { return printf("%ld\n", (long)name), NULL; }
static void threads_that_print(void) {
    pthread_t threads[2];
    for (int it = 0; it < 2; it++) pthread_create(&threads[it], NULL, greet, (void *)(long)rand());
    for (int it = 0; it < 2; it++) pthread_join(threads[it], NULL);
}

int main(int count, char **words) {
    const struct program all[] = {
        PROGRAM(unshared_semaphore), PROGRAM(late_initialisation), PROGRAM(preferred_writer),
        PROGRAM(late_handler), PROGRAM(late_mask), PROGRAM(first_sender), PROGRAM(short_timeout),
        PROGRAM(second_sleep), PROGRAM(offset_under_two_numbers), PROGRAM(counted_tries),
        PROGRAM(led_by_the_clock), PROGRAM(printing_the_time), PROGRAM(handler_with_a_mutex),
        PROGRAM(handler_with_a_pointer), PROGRAM(handler_with_a_library), PROGRAM(half_an_exit),
        PROGRAM(handler_in_a_wait), PROGRAM(handler_changes_errno), PROGRAM(handler_keeps_errno),
        PROGRAM(threads_that_print), {NULL, NULL},
    };
    return count < 2 || run_named(all, words[1]);
}
