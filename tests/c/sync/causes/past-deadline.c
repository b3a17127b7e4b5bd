// failure: sem_timedwait takes a date, and gets a length of time.
// says: 1970|in the past|already passed|absolute
#include "../common.h"

int main(void) {
    sem_t *SHARED(ready);
    struct timespec limit = {5 + (FIXED ? time(NULL) : 0), 0};
    sem_init(ready, 1, 0);
    IN_CHILD usleep(20000), sem_post(ready);
    int late = sem_timedwait(ready, &limit); // CAUSE
    WAIT_FOR_ALL
    return late != 0;
}
