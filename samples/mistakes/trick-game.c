// race: a whole major round of the trick game, in which a player hands the turn on a line too soon.
//
//     cc -g -pthread trick-game.c && sync-check --same-output ./a.out     then with -DFIXED
//     ./a.out | trick-check
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// A card is 4 * (value - 1) + suit, so cards order by value and then by suit.
enum { PLAYERS = 4, REFEREE = PLAYERS, HAND = 13, NO_SUIT = -1 };

struct table {
    sem_t turn[PLAYERS + 1];
    int opener, cards[PLAYERS];
};

struct node {
    int card;
    struct node *prev, *next;
};

static struct node *push(struct node *head, int card) {
    struct node *node = malloc(sizeof *node);
    *node = (struct node){.card = card, .next = head};
    if (head) head->prev = node;
    return node;
}

// The highest card of the suit, or else the lowest.
static int take_card(struct node **hand, int suit) {
    struct node *highest = NULL, *lowest = *hand;
    for (struct node *node = *hand; node; node = node->next) {
        int follows = suit == NO_SUIT || node->card % 4 == suit;
        if (follows && (!highest || node->card > highest->card)) highest = node;
        if (node->card < lowest->card) lowest = node;
    }
    struct node *chosen = highest ? highest : lowest;
    int card = chosen->card;
    *(chosen->prev ? &chosen->prev->next : hand) = chosen->next;
    if (chosen->next) chosen->next->prev = chosen->prev;
    free(chosen);
    return card;
}

static void play(struct table *table, int seat, const int *dealt) {
    struct node *hand = NULL;
    for (int index = 0; index < HAND; index++) hand = push(hand, dealt[index]);
    while (hand) {
        sem_wait(&table->turn[seat]);
        int opener = table->opener, next = (seat + 1) % PLAYERS;
        int card = take_card(&hand, seat == opener ? NO_SUIT : table->cards[opener] % 4);
        printf("player %d plays %c%c\n", seat, "A23456789TJQK"[card / 4], "CDHS"[card % 4]);
        fflush(stdout); // Into a pipe, the lines would otherwise wait for the exit.
#ifdef FIXED
        table->cards[seat] = card;
        sem_post(&table->turn[next == opener ? REFEREE : next]);
#else
        sem_post(&table->turn[next == opener ? REFEREE : next]);
        table->cards[seat] = card;
#endif
    }
}

// Returns who opens next.
static int score_minor_round(const struct table *table, int points[2]) {
    int suit = table->cards[table->opener] % 4, best = table->opener, sums[2] = {0, 0};
    for (int seat = 0; seat < PLAYERS; seat++) {
        int card = table->cards[seat];
        if (card % 4 != suit) continue;
        sums[seat % 2] += card / 4 + 1;
        if (card > table->cards[best]) best = seat;
    }
    if (sums[0] != sums[1]) points[sums[1] > sums[0]]++;
    return best;
}

int main(void) {
    struct table *table =
        mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int deck[PLAYERS * HAND], points[2] = {0, 0};
    for (int count = 0; count < PLAYERS * HAND; count++) {
        int place = rand() % (count + 1);
        deck[count] = count;
        deck[count] = deck[place];
        deck[place] = count;
    }
    for (int seat = 0; seat <= REFEREE; seat++) sem_init(&table->turn[seat], 1, 0);
    for (int seat = 0; seat < PLAYERS; seat++) {
        if (fork() != 0) continue;
        play(table, seat, &deck[seat * HAND]);
        return 0;
    }
    for (int minor = 0, opener = 1; minor < HAND; minor++) {
        table->opener = opener;
        sem_post(&table->turn[opener]);
        sem_wait(&table->turn[REFEREE]);
        opener = score_minor_round(table, points);
    }
    while (wait(NULL) > 0) {}
    for (int seat = 0; seat <= REFEREE; seat++) sem_destroy(&table->turn[seat]);
    printf("team 1: %d, team 2: %d\n", points[0], points[1]);
}
