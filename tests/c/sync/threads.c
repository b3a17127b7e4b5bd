// Programs with threads. Those whose names begin with "racy" have a data race on the variable that
// is named after "_on_", and those that begin with "crashes" or "blocks" fail under some schedule. The rest are correct.
#include "common.h"
#include <stdatomic.h>
#include <sys/uio.h>
#include <threads.h>

enum { SEATS = 3, MANY = 300000 };
#define THREAD(name) static void *name(void *given __attribute__((unused)))
#define SEAT ((long)given)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t news = PTHREAD_COND_INITIALIZER;
static int score;

static void on_all_seats(void *(*work)(void *)) {
    pthread_t threads[SEATS];
    for (long seat = 0; seat < SEATS; seat++) pthread_create(&threads[seat], NULL, work, (void *)seat);
    for (int seat = 0; seat < SEATS; seat++) pthread_join(threads[seat], NULL);
}

static pthread_t start(void *(*work)(void *), void *given) {
    pthread_t thread;
    assert(pthread_create(&thread, NULL, work, given) == 0);
    return thread;
}

THREAD(add) { return score++, NULL; }
static void racy_global_on_score(void) { on_all_seats(add); }

static double mean;
THREAD(average) { return mean += SEAT / 2.0, NULL; }
static void racy_float_on_mean(void) { on_all_seats(average); }

static struct hand { int size, cards[4]; } *hand;
THREAD(draw) { return hand->size = (int)SEAT, NULL; }
static void racy_heap_on_size(void) { hand = calloc(1, sizeof *hand), on_all_seats(draw); }

THREAD(look) { return (void *)(long)*(int *)given; }
static void racy_stack_on_turn(void) {
    int turn = 0;
    pthread_t thread = start(look, &turn);
    turn = 1, pthread_join(thread, NULL);
}

static int *posted;
static sem_t is_posted, is_read;
THREAD(post_a_local) {
    int bid = 1;
    posted = &bid, sem_post(&is_posted);
    bid = 2, sem_wait(&is_read);
    return NULL;
}
static void racy_stack_of_a_worker_on_bid(void) {
    sem_init(&is_posted, 0, 0), sem_init(&is_read, 0, 0);
    pthread_t thread = start(post_a_local, NULL);
    sem_wait(&is_posted), score = *posted, sem_post(&is_read), pthread_join(thread, NULL);
}

static char motto[32];
THREAD(set_motto) { return snprintf(motto, sizeof motto, "seat %ld", SEAT), NULL; }
static void racy_string_on_motto(void) { on_all_seats(set_motto); }

static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
THREAD(write_as_reader) { return pthread_rwlock_rdlock(&table), score++, pthread_rwlock_unlock(&table), NULL; }
static void racy_read_lock_on_score(void) { on_all_seats(write_as_reader); }

static void racy_sleep_for_join_on_score(void) { start(add, NULL), sleep(1), printf("%d\n", score); }

THREAD(look_at_the_stake) {
    int *stake = given;
    return (void *)(long)*stake;
}
static void racy_free_on_stake(void) {
    int *stake = calloc(1, sizeof *stake);
    pthread_t thread = start(look_at_the_stake, stake);
    usleep(1000), free(stake), pthread_join(thread, NULL);
}

static int cards[MANY];
static long totals[SEATS], total;
THREAD(sum) {
    for (long card = SEAT; card < MANY; card += SEATS) totals[SEAT] += cards[card];
    return NULL;
}
THREAD(sum_and_add) { return sum(given), total += totals[SEAT], NULL; }
static void racy_after_a_long_loop_on_total(void) { on_all_seats(sum_and_add); }
static void long_loops_side_by_side(void) { on_all_seats(sum); }

// The flag is set in a loop that is no longer watched.
static atomic_int is_dealt;
THREAD(publish_late) {
    if (SEAT == 0) {
        score = 13;
        for (int card = 0; card < MANY; card++)
            if (++cards[card] && card == MANY / 2) atomic_store(&is_dealt, 1);
    }
    while (!atomic_load(&is_dealt)) usleep(100);
    return assert(score == 13), NULL;
}
static void long_loop_with_an_atomic(void) { on_all_seats(publish_late); }

THREAD(add_locked) { return pthread_mutex_lock(&lock), score++, pthread_mutex_unlock(&lock), NULL; }
static void mutex(void) { on_all_seats(add_locked), assert(score == SEATS); }

THREAD(write_and_read) {
    pthread_rwlock_wrlock(&table), score++, pthread_rwlock_unlock(&table);
    pthread_rwlock_rdlock(&table), assert(score > 0), pthread_rwlock_unlock(&table);
    return NULL;
}
static void read_write_lock(void) { on_all_seats(write_and_read); }

static pthread_barrier_t meeting;
THREAD(meet) { return totals[SEAT] = 1, pthread_barrier_wait(&meeting), assert(totals[(SEAT + 1) % SEATS]), NULL; }
static void barrier(void) { pthread_barrier_init(&meeting, NULL, SEATS), on_all_seats(meet); }

static pthread_once_t once = PTHREAD_ONCE_INIT;
static void choose(void) { score = 3; }
THREAD(look_once) { return pthread_once(&once, choose), assert(score == 3), NULL; }
static void set_once(void) { on_all_seats(look_once); }

static mtx_t standard_lock;
static int add_standard(void *unused) { return (void)unused, mtx_lock(&standard_lock), score++, mtx_unlock(&standard_lock); }
static void threads_of_c11(void) {
    thrd_t thread;
    mtx_init(&standard_lock, mtx_plain), thrd_create(&thread, add_standard, NULL);
    add_standard(NULL), thrd_join(thread, NULL), assert(score == 2);
}

static __thread int own;
THREAD(chatter) {
    pthread_mutex_lock(&lock);
    char *old = (char *)posted;
    posted = malloc(40), sprintf((char *)posted, "seat %ld", SEAT);
    pthread_mutex_unlock(&lock);
    if (old) puts(old), free(old);
    char *line = realloc(strdup("a"), 40);
    line[1] = (char)('0' + ++own), line[2] = 0, printf("%s %d\n", line, rand() % 2), free(line);
    pthread_exit(NULL);
}
static void allocator_and_output(void) { on_all_seats(chatter); }

// The kernel fills these buffers while other threads run.
static int ends[2];
THREAD(receive) {
    int *card = malloc(sizeof *card);
    assert(read(ends[0], &score, sizeof score) == sizeof score && score == 5);
    assert(readv(ends[0], &(struct iovec){card, sizeof *card}, 1) == sizeof *card && *card == 5);
    return free(card), NULL;
}
static void buffers_of_blocked_calls(void) {
    assert(pipe(ends) == 0);
    pthread_t thread = start(receive, NULL);
    for (int round = 0; round < 2; round++) {
        mean = mean * 2 + 1, usleep(100), cards[0] = 5;
        assert(write(ends[1], cards, sizeof *cards) == sizeof *cards);
    }
    pthread_join(thread, NULL);
}

static void count_and_unlock(void *held) { score++, pthread_mutex_unlock(held); }
THREAD(wait_forever) {
    pthread_mutex_lock(&lock);
    pthread_cleanup_push(count_and_unlock, &lock);
    while (score < 9) pthread_cond_wait(&news, &lock);
    pthread_cleanup_pop(1);
    return NULL;
}
static void cancelled_in_a_wait(void) {
    pthread_t thread = start(wait_forever, NULL);
    pthread_cancel(thread), add_locked(NULL), pthread_join(thread, NULL), assert(score == 2);
}

static volatile sig_atomic_t is_stopped;
static void stop(int signal) { is_stopped = signal; }
THREAD(work_until_stopped) {
    while (!is_stopped) usleep(1000);
    return NULL;
}
static void flag_of_a_handler(void) {
    signal(SIGUSR1, stop);
    pthread_t thread = start(work_until_stopped, NULL);
    kill(getpid(), SIGUSR1), pthread_join(thread, NULL);
}

static void fork_beside_a_thread(void) {
    int status;
    pthread_t thread = start(add, NULL);
    IN_CHILD mean = 1.5, on_all_seats(look_once);
    assert(wait(&status) > 0 && status == 0 && system("true") == 0), pthread_join(thread, NULL);
}

static int __attribute__((noinline)) deep(int depth) {
    volatile char frame[20000];
    frame[0] = 1;
    return depth ? deep(depth - 1) + frame[0] : 0;
}
static void a_stack_that_grows(void) {
    volatile int large[MANY];
    pthread_t thread;
    large[0] = 1, pthread_create(&thread, NULL, look, (void *)large);
    assert(deep(20) == 20), pthread_join(thread, NULL);
}

static void a_stack_from_the_heap(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes), pthread_attr_setstack(&attributes, aligned_alloc(4096, 1 << 18), 1 << 18);
    pthread_create(&thread, &attributes, chatter, NULL), add_locked(NULL), pthread_join(thread, NULL);
}

static void crashes_of_a_lost_update(void) { on_all_seats(add), assert(score == SEATS); }

THREAD(book) {
    atomic_int *seats = given;
    if (*seats > 0) --*seats;
    return NULL;
}
static void crashes_of_check_then_act(void) {
    atomic_int seats = 1;
    pthread_t thread = start(book, &seats);
    if (seats > 0) seats--;
    pthread_join(thread, NULL), assert(seats == 0);
}

THREAD(read_the_hand) {
    pthread_mutex_lock(&lock), assert(hand->size == 4), pthread_mutex_unlock(&lock);
    return NULL;
}
static void crashes_of_use_after_free(void) {
    hand = malloc(sizeof *hand), hand->size = 4;
    pthread_t thread = start(read_the_hand, NULL);
    pthread_mutex_lock(&lock), free(hand), pthread_mutex_unlock(&lock), pthread_join(thread, NULL);
}

// The handler may run between the two stores, which no system call separates.
static volatile sig_atomic_t won, lost;
static void compare(int signal) { (void)signal, assert(won == lost); }
static void crashes_of_a_handler_between_stores(void) {
    signal(SIGUSR1, compare);
    IN_CHILD kill(getppid(), SIGUSR1);
    won = 1, lost = 1;
    WAIT_FOR_ALL
}

THREAD(outlive) { return pthread_join((pthread_t)given, NULL), assert(score == 1), NULL; }
static void joining_the_first_thread(void) { start(outlive, (void *)pthread_self()), score = 1, pthread_exit(NULL); }

// The kernel writes only the last field.
static struct pollfd entry = {STDOUT_FILENO, POLLOUT, 0};
THREAD(poll_or_look) { return SEAT ? assert(entry.fd == STDOUT_FILENO) : (void)poll(&entry, 1, -1), NULL; }
static void reading_beside_a_poll(void) { on_all_seats(poll_or_look); }

// The caller's code does not name the function that unlocks, as after a tail call.
THREAD(unlock_by_a_pointer) {
    int (*volatile unlock)(pthread_mutex_t *) = pthread_mutex_unlock;
    return pthread_mutex_lock(&lock), score++, unlock(&lock), NULL;
}
static void a_lock_behind_a_pointer(void) { on_all_seats(unlock_by_a_pointer); }

// A circular wait needs all five to be at the same point at once.
static pthread_mutex_t forks[5];
THREAD(dine) {
    pthread_mutex_lock(&forks[SEAT]), pthread_mutex_lock(&forks[(SEAT + 1) % 5]);
    return pthread_mutex_unlock(&forks[(SEAT + 1) % 5]), pthread_mutex_unlock(&forks[SEAT]), NULL;
}
static void blocks_at_five_forks(void) {
    pthread_t threads[5];
    for (long seat = 0; seat < 5; seat++) threads[seat] = start(dine, (void *)seat);
    for (int seat = 0; seat < 5; seat++) pthread_join(threads[seat], NULL);
}

int main(int count, char **words) {
    static const struct program all[] = {
        PROGRAM(racy_global_on_score), PROGRAM(racy_float_on_mean), PROGRAM(racy_heap_on_size),
        PROGRAM(racy_stack_on_turn), PROGRAM(racy_stack_of_a_worker_on_bid),
        PROGRAM(racy_string_on_motto), PROGRAM(racy_read_lock_on_score),
        PROGRAM(racy_sleep_for_join_on_score), PROGRAM(racy_free_on_stake),
        PROGRAM(racy_after_a_long_loop_on_total), PROGRAM(long_loops_side_by_side),
        PROGRAM(long_loop_with_an_atomic), PROGRAM(mutex), PROGRAM(read_write_lock),
        PROGRAM(barrier), PROGRAM(set_once), PROGRAM(threads_of_c11), PROGRAM(allocator_and_output),
        PROGRAM(buffers_of_blocked_calls), PROGRAM(cancelled_in_a_wait), PROGRAM(flag_of_a_handler),
        PROGRAM(fork_beside_a_thread), PROGRAM(a_stack_that_grows), PROGRAM(a_stack_from_the_heap),
        PROGRAM(crashes_of_a_lost_update), PROGRAM(crashes_of_check_then_act),
        PROGRAM(crashes_of_use_after_free), PROGRAM(crashes_of_a_handler_between_stores),
        PROGRAM(joining_the_first_thread), PROGRAM(blocks_at_five_forks),
        PROGRAM(reading_beside_a_poll), PROGRAM(a_lock_behind_a_pointer), {NULL, NULL},
    };
    return count != 2 || run_named(all, words[1]);
}
