#!/bin/sh
# Reads tickets.out on stdin. $1 and $2 are the program's arguments. It says what is wrong, and fails.
exec awk -v sellers="$1" -v tickets="$2" '
    function fail(message) { print message; failed = 1; exit 1 }
    function is_count(word) { return word ~ /^[0-9]+$/ && word >= 1 && word <= 100 }
    BEGIN { lines = is_count(sellers) && is_count(tickets) ? tickets + 1 : 0 }
    lines == 0 { fail("the arguments are wrong, but it writes: " $0) }
    NR > lines { fail("line " NR " follows the last: " $0) }
    NR == lines && $0 != "sold out" { fail("line " NR " should be \"sold out\", not: " $0) }
    NR < lines && ($0 !~ /^seller [0-9]+ sells ticket [0-9]+$/ || $2 < 1 || $2 > sellers || $5 != NR) {
        fail("line " NR " should be the sale of ticket " NR ", not: " $0)
    }
    END { if (!failed && NR < lines) fail("there are " NR " lines, and not " lines) }
'
