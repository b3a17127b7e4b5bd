// Computes the same on private memory and on shared memory, where sync-check emulates most of it.
#include "common.h"

#include <stdint.h>

struct cells { uint8_t byte; int16_t half; int32_t word; uint64_t wide; atomic_uint counter; atomic_long total; };

static __attribute__((noinline)) uint64_t stir(volatile struct cells *it, uint64_t x) {
    unsigned expected = x & 3, shift = x >> 8 & 31;
    it->byte += x, it->half -= x >> 3, it->word ^= x >> 7, it->wide |= x & 0x1111;
    x += it->byte < (uint8_t)x, x ^= it->half <= (int16_t)x ? 5 : x >> 9, x -= it->word > (int32_t)x;
    x += (int64_t)(int8_t)it->byte * it->half + (it->word >> shift);
    it->wide = it->wide << (shift & 7) ^ -x, it->byte--, it->half = ~it->half;
    x += (uint32_t)it->word >> shift, x ^= __builtin_add_overflow_p(it->word, (int32_t)x, (int32_t)0);
    x += atomic_compare_exchange_strong(&it->counter, &expected, x & 3) + expected;
    x ^= atomic_fetch_add(&it->total, x), x += atomic_exchange(&it->counter, x & 3);
#ifdef __x86_64__
    // A compiler seldom picks these: a bit beyond the width, and one register as both operands.
    uint8_t is_set;
    __asm__("bt %k1, %k2; setc %0" : "=q"(is_set) : "r"(x >> 20), "r"(it->word) : "cc");
    x += is_set + it->byte;
    __asm__("xadd %0, %0" : "+r"(x) : : "cc");
#endif
    return x * 6364136223846793005u + it->wide;
}

// More private pages than the checker keeps copies of, each written twice between two accesses.
static uint64_t roam(volatile struct cells *it) {
    enum { PAGES = 300, WORDS = 512 };
    volatile uint64_t *pages = calloc(PAGES * WORDS, sizeof *pages), sum = 0;
    for (int turn = 0; turn < 2 * PAGES; turn++) {
        volatile uint64_t *page = pages + turn % PAGES * WORDS;
        page[0] += ++it->byte, page[1] ^= page[0];
    }
    for (int page = 0; page < PAGES; page++) sum = sum * 31 + pages[page * WORDS + 1];
    return sum;
}

int main(void) {
    struct cells own = {0}, *SHARED(shared);
    uint64_t expected = 1, found = 1;
    for (int round = 0; round < 500; round++) expected = stir(&own, expected);
    expected += roam(&own);
    IN_CHILD {}
    for (int round = 0; round < 500; round++) found = stir(shared, found);
    found += roam(shared);
    WAIT_FOR_ALL
    return found != expected;
}
