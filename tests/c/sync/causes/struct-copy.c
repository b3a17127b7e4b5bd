// race: a card is copied as a whole, and its two fields are not one number.
// says: cards[0]
#include "../common.h"

int main(void) {
    struct { struct card { int value, suit; } cards[4]; } *SHARED(table);
    struct card king = {13, 3};
    IN_CHILD table->cards[0] = king;
    if (FIXED) wait(NULL);
    king = table->cards[0];
    WAIT_FOR_ALL
}
