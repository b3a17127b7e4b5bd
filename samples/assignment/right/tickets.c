// A right solution: the test for a ticket and its sale are one critical section.
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct office {
    sem_t lock;
    int sold;
};

// 0 unless the word is a whole number from 1 to 100.
static int count_in(const char *word) {
    char *end;
    long count = strtol(word, &end, 10);
    return *end == '\0' && count >= 1 && count <= 100 ? (int)count : 0;
}

static int sell_one(struct office *office, int seller, int tickets, FILE *out) {
    sem_wait(&office->lock);
    int has_ticket = office->sold < tickets;
    if (has_ticket) {
        fprintf(out, "seller %d sells ticket %d\n", seller, ++office->sold);
        fflush(out);
    }
    sem_post(&office->lock);
    return has_ticket;
}

int main(int argc, char **argv) {
    int sellers = argc == 3 ? count_in(argv[1]) : 0, tickets = argc == 3 ? count_in(argv[2]) : 0;
    if (!sellers || !tickets) {
        fputs("usage: tickets SELLERS TICKETS, each from 1 to 100\n", stderr);
        return 1;
    }
    FILE *out = fopen("tickets.out", "w");
    struct office *office =
        mmap(NULL, sizeof *office, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (!out || office == MAP_FAILED) {
        perror("tickets");
        return 1;
    }
    sem_init(&office->lock, 1, 1);
    for (int seller = 1; seller <= sellers; seller++) {
        if (fork() != 0) continue;
        while (sell_one(office, seller, tickets, out)) {}
        return 0;
    }
    while (wait(NULL) > 0) {}
    fputs("sold out\n", out);
}
