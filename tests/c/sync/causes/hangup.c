// hang: once the writer has gone, poll returns POLLHUP at once, forever.
// says: POLLHUP
// unrelated: private copy|compiler
#include "../common.h"

int main(void) {
    int ends[2];
    char text[16];
    pipe(ends);
    IN_CHILD write(ends[1], "trumps", 6);
    close(ends[1]);
    for (struct pollfd news = {ends[0], POLLIN, 0}; poll(&news, 1, 500) > 0;) {
        if (news.revents & POLLIN) read(news.fd, text, sizeof text);
        else if (FIXED) break;
    }
    WAIT_FOR_ALL
}
