// Buggy programs whose conflicts are no accesses by their own code. None may get a proof.
#include "common.h"

#define THREAD(name) static void *name(void *given __attribute__((unused)))
#define BESIDE(work, given) \
    pthread_t thread; \
    for (int is_done = pthread_create(&thread, NULL, work, given); !is_done; is_done = !pthread_join(thread, NULL))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile int score;

THREAD(hold) { return pthread_mutex_lock(&lock), pthread_mutex_unlock(&lock), NULL; }
static void fork_beside_a_lock(void) {
    BESIDE(hold, NULL) IN_CHILD hold(NULL);
    WAIT_FOR_ALL
}

THREAD(close_twice) { return close(3), close(3), NULL; }
static void a_number_used_again(void) {
    close(3), open("/dev/null", O_RDONLY);
    BESIDE(close_twice, NULL) assert(write(open("/dev/null", O_WRONLY), "", 1) == 1);
}

THREAD(look_at_the_mask) { return umask(umask(0)), NULL; }
static void the_mask_of_the_process(void) {
    umask(077);
    BESIDE(look_at_the_mask, NULL) assert(umask(077) == 077);
}

THREAD(read_it) { return (void *)(long)*(volatile int *)given; }
static void a_status_from_the_kernel(void) {
    IN_CHILD {}
    BESIDE(read_it, (void *)&score) wait((int *)&score);
}

static void a_value_from_the_library(void) {
    sem_t semaphore;
    sem_init(&semaphore, 0, 1);
    BESIDE(read_it, (void *)&score) sem_getvalue(&semaphore, (int *)&score);
}

static void memory_that_is_unmapped(void) {
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    BESIDE(read_it, page) munmap(page, 4096);
}

THREAD(post) { return sem_post(given), NULL; }
static void a_semaphore_that_is_freed(void) {
    sem_t *done = malloc(sizeof *done);
    sem_init(done, 0, 0);
    BESIDE(post, done) free(done);
}

THREAD(encode) { return l64a(1); }
static void a_buffer_of_the_library(void) { BESIDE(encode, NULL) assert(*l64a(2) == '0'); }

THREAD(print_twice) { return fprintf(given, "%d", 1), fprintf(given, "%d", 2), NULL; }
static void one_stream(void) {
    FILE *stream = tmpfile();
    BESIDE(print_twice, stream) fprintf(stream, "%d", 3);
}

static void a_store_of_the_old_value(void) {
    struct { sem_t done; int card; } *SHARED(table);
    sem_init(&table->done, 1, 1);
    IN_CHILD sem_wait(&table->done), table->card = 0;
    table->card = 0, sem_post(&table->done);
    WAIT_FOR_ALL
}

static void a_later_byte_of_a_string(void) {
    struct { char turn[32]; } *SHARED(table);
    strcpy(table->turn, "player 1");
    IN_CHILD table->turn[7] = '2';
    score = strcmp(table->turn, "player 2");
    WAIT_FOR_ALL
}

static void a_loop_that_reads_on(void) {
    atomic_int *SHARED(busy);
    IN_CHILD { *busy = 1; *busy = 0; }
    char byte;
    int file = memfd_create("", 0);
    pwrite(file, "        x", 9, 0);
    while (read(file, &byte, 1) == 1 && byte == ' ') {}
    assert(!*busy);
    WAIT_FOR_ALL
}

static void a_loop_across_a_timeout(void) {
    struct { atomic_int first, second; } *SHARED(flags);
    IN_CHILD { poll(NULL, 0, 50); flags->first = 1; flags->second = 1; }
    for (int first = 0, second = 0; !second; usleep(1000)) first = flags->first, second = flags->second, assert(first || !second);
    WAIT_FOR_ALL
}

static void lose_an_update(volatile int *counter, void (*handler)(int, siginfo_t *, void *)) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
    IN_CHILD sigqueue(getppid(), SIGUSR1, (union sigval){.sival_ptr = (void *)counter});
    *counter += 1;
    WAIT_FOR_ALL
    assert(*counter == 2);
}

#define HANDLER(name) static void name(int signal __attribute__((unused)), siginfo_t *info __attribute__((unused)), void *context __attribute__((unused)))
static void add(void) { score++; }
static void call(void (*function)(void)) { function(); }
HANDLER(call_back) { call(add); }
static void a_handler_with_a_callback(void) { lose_an_update(&score, call_back); }

HANDLER(follow_the_value) { ++*(int *)info->si_value.sival_ptr; }
static void a_handler_with_a_sent_pointer(void) { lose_an_update(&(int){0}, follow_the_value); }

static void do_nothing(int signal) { (void)signal; }
THREAD(signal_the_process) { return kill(getpid(), SIGUSR1), sem_post(given), NULL; }
static void a_signal_for_any_thread(void) {
    sem_t done;
    sem_init(&done, 0, 0), sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    BESIDE(signal_the_process, &done) assert(sem_wait(&done) == 0);
}

int main(int count, char **words) {
    const struct program all[] = {
        PROGRAM(fork_beside_a_lock), PROGRAM(a_number_used_again), PROGRAM(the_mask_of_the_process),
        PROGRAM(a_status_from_the_kernel), PROGRAM(a_value_from_the_library), PROGRAM(memory_that_is_unmapped),
        PROGRAM(a_buffer_of_the_library), PROGRAM(one_stream), PROGRAM(a_store_of_the_old_value),
        PROGRAM(a_loop_that_reads_on), PROGRAM(a_loop_across_a_timeout), PROGRAM(a_handler_with_a_callback),
        PROGRAM(a_handler_with_a_sent_pointer), PROGRAM(a_signal_for_any_thread),
        PROGRAM(a_semaphore_that_is_freed), PROGRAM(a_later_byte_of_a_string), {NULL, NULL},
    };
    return count != 2 || run_named(all, words[1]);
}
