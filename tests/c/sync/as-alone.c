// Programs that would notice the checker's faults, traps and aliases. Each ends with status 0.
#include "common.h"
#include <setjmp.h>

static sigjmp_buf way_out;
static void *volatile faulted_at;
static volatile int fault_code;

static void ignore(int signal) { (void)signal; }

static void note_fault(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    faulted_at = info->si_addr, fault_code = info->si_code;
    siglongjmp(way_out, 1);
}

static void fork_and_wait(void) {
    IN_CHILD {}
    WAIT_FOR_ALL
}

// A load, an operation that only the processor can do, and a call that gets a breakpoint.
static void use(volatile double *share) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    *share = *share * 1.5 + 1;
    pthread_mutex_lock(&lock), pthread_mutex_unlock(&lock);
}

static void keeps_its_handlers_and_its_mask(void) {
    volatile double *SHARED(share);
    sigset_t all, now;
    signal(SIGSEGV, ignore), signal(SIGTRAP, ignore), fork_and_wait();
    sigfillset(&all), sigprocmask(SIG_BLOCK, &all, NULL);
    use(share);
    sigprocmask(SIG_BLOCK, NULL, &now);
    assert(sigismember(&now, SIGSEGV) && sigismember(&now, SIGTRAP));
    assert(signal(SIGSEGV, SIG_DFL) == ignore && signal(SIGTRAP, SIG_DFL) == ignore);
}

static void keeps_ignoring(void) {
    volatile double *SHARED(share);
    signal(SIGSEGV, SIG_IGN), signal(SIGTRAP, SIG_IGN), fork_and_wait();
    use(share), raise(SIGSEGV), raise(SIGTRAP);
}

static volatile double *handlers_share;
static void use_in_handler(int signal) {
    sigset_t now;
    use(handlers_share), sigprocmask(SIG_BLOCK, NULL, &now);
    assert(sigismember(&now, signal) && sigismember(&now, SIGSEGV) && sigismember(&now, SIGTRAP));
}

static void keeps_the_mask_of_a_handler(void) {
    struct sigaction action = {.sa_handler = use_in_handler};
    SHARED(handlers_share);
    sigfillset(&action.sa_mask), sigaction(SIGUSR1, &action, NULL);
    signal(SIGSEGV, ignore), fork_and_wait(), raise(SIGUSR1);
    assert(signal(SIGSEGV, SIG_DFL) == ignore);
}

static void catch_faults(int signal, int flags) {
    struct sigaction action = {.sa_sigaction = note_fault, .sa_flags = SA_SIGINFO | flags};
    sigaction(signal, &action, NULL);
}

static void gets_the_true_address(void) {
    long page = sysconf(_SC_PAGESIZE);
    int file = memfd_create("short", 0);
    assert(ftruncate(file, page) == 0);
    volatile char *bytes = mmap(NULL, 2 * page, PROT_READ, MAP_SHARED, file, 0);
    catch_faults(SIGSEGV, 0), catch_faults(SIGBUS, 0), fork_and_wait();
    if (!sigsetjmp(way_out, 1)) bytes[7] = 1;
    assert(faulted_at == bytes + 7 && fault_code == SEGV_ACCERR);
    // The address is also the data, so this store cannot be sent to the alias.
    if (!sigsetjmp(way_out, 1)) {
#ifdef __x86_64__
        __asm__ volatile("mov %0, (%0)" ::"r"(bytes + 16) : "memory");
#else
        __asm__ volatile("str %0, [%0]" ::"r"(bytes + 16) : "memory");
#endif
    }
    assert(faulted_at == bytes + 16 && fault_code == SEGV_ACCERR);
    if (!sigsetjmp(way_out, 1)) (void)bytes[page + 3];
    assert(faulted_at == bytes + page + 3 && fault_code == BUS_ADRERR);
}

static void sees_writes_through_a_private_view(void) {
    int file = memfd_create("viewed", 0);
    assert(ftruncate(file, 4096) == 0);
    volatile int *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    volatile int *view = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, file, 0);
    fork_and_wait();
    for (int round = 1; round < 5; round++) *shared = round, assert(*view == round);
}

enum { STACK_SIZE = 1 << 16 };
static char *signal_stack;
static volatile int visits;

static void visit(int signal) {
    char here[16];
    snprintf(here, sizeof here, "%d", signal);
    assert(here > signal_stack && here < signal_stack + STACK_SIZE && atoi(here) == signal);
    visits++;
}

static void use_signal_stack(char *room) {
    sigset_t blocked, before;
    signal_stack = room;
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = STACK_SIZE}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = visit, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    sigemptyset(&blocked), sigaddset(&blocked, SIGUSR1), sigprocmask(SIG_BLOCK, &blocked, &before);
    raise(SIGUSR1), sigsuspend(&before);
    assert(visits == 2);
    catch_faults(SIGSEGV, SA_ONSTACK);
    if (!sigsetjmp(way_out, 1)) *(volatile int *)(long)visits = 1;
    assert(faulted_at == (void *)2);
}

static void has_its_signal_stack_in_shared_memory(void) {
    char *room = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fork_and_wait(), use_signal_stack(room);
}

static void *on_the_heap(void *room) { return use_signal_stack(room), NULL; }

static void has_its_signal_stack_on_the_heap_of_threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, on_the_heap, malloc(STACK_SIZE)), pthread_join(thread, NULL);
}

int main(int count, char **words) {
    static const struct program all[] = {
        PROGRAM(keeps_its_handlers_and_its_mask),
        PROGRAM(keeps_ignoring),
        PROGRAM(keeps_the_mask_of_a_handler),
        PROGRAM(gets_the_true_address),
        PROGRAM(sees_writes_through_a_private_view),
        PROGRAM(has_its_signal_stack_in_shared_memory),
        PROGRAM(has_its_signal_stack_on_the_heap_of_threads),
        {NULL, NULL},
    };
    return count != 2 || run_named(all, words[1]);
}
