// The flag's load and store are plain moves. With an argument it is a plain int, which is a race.
#include <atomic>
#include <new>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct Table {
    std::atomic<int> ready{0};
    volatile int plain = 0, card = 0;
};

int main(int argc, char **) {
    auto *table = new (mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Table;
    if (fork() == 0) {
        table->card = 13;
        table->plain = 1;
        table->ready.store(1, std::memory_order_release);
        return 0;
    }
    while (!(argc > 1 ? table->plain : table->ready.load(std::memory_order_acquire))) {}
    int seen = table->card;
    wait(nullptr);
    return seen != 13;
}
