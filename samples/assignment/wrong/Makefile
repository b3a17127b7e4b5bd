CFLAGS = -O2 -Wall -Wextra -pthread

tickets: tickets.c
