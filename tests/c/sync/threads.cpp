// C++ programs with threads, named as those of threads.c are.
#include <atomic>
#include <cassert>
#include <condition_variable>
#include <future>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <queue>
#include <shared_mutex>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

template <typename Work> static void on_all_seats(Work work) {
    std::vector<std::thread> threads;
    for (int seat = 0; seat < 3; seat++) threads.emplace_back(work, seat);
    for (auto &thread : threads) thread.join();
}

static void racy_capture_on_score() {
    int score = 0;
    on_all_seats([&](int seat) { score += seat; });
}

struct Account {
    int balance = 0;
    void deposit() { balance++; }
};
static void racy_member_on_balance() {
    auto account = std::make_unique<Account>();
    on_all_seats([&](int) { account->deposit(); });
}

static std::vector<int> pile;
static void racy_container_on_pile() {
    pile.reserve(8);
    on_all_seats([](int seat) { pile.push_back(seat); });
}

// The first call of a function goes through the loader, and here it is the only call.
static void a_local_static_at_first_sight() {
    auto look = [] { static const int pid = getpid(); assert(pid > 0); };
    std::thread other(look);
    look();
    other.join();
}

// The library throws, and a count of references falls on the way to the handler.
static void an_exception_from_the_library() {
    auto name = std::make_shared<std::string>("hearts");
    on_all_seats([name](int) {
        try {
            auto copy = name;
            (void)copy->substr(99);
        } catch (const std::out_of_range &) {}
    });
}

static void an_exception_in_a_promise() {
    std::promise<int> promise;
    auto future = promise.get_future();
    std::thread other([promise = std::move(promise)]() mutable { promise.set_exception(std::make_exception_ptr(1)); });
    try { future.get(); } catch (int) {}
    other.join();
}

// The library allocates first, and then writes.
static std::string motto;
static void racy_assignment_on_motto() {
    std::thread other([] { motto = "a motto that is too long for the string itself"; });
    (void)motto.empty();
    other.join();
}

static void a_local_static() {
    on_all_seats([](int) {
        static const std::vector<std::string> suits = {"a suit with a long name", "hearts"};
        assert(suits[0].size() > suits[1].size());
    });
}

static void shared_pointers() {
    auto name = std::make_shared<std::string>(40, 'x');
    std::weak_ptr<std::string> weak = name;
    std::thread owner([name] { assert(name->size() == 40); });
    std::thread observer([weak] {
        if (auto held = weak.lock()) assert(held->back() == 'x');
    });
    name.reset(), weak.reset(), owner.join(), observer.join();
}

static void a_queue_of_strings() {
    std::mutex lock;
    std::condition_variable news;
    std::queue<std::string> lines;
    on_all_seats([&](int seat) {
        std::unique_lock<std::mutex> held(lock);
        if (seat == 0) {
            for (int line = 0; line < 2; line++) lines.push("a line that needs the heap, " + std::to_string(line));
            return news.notify_all();
        }
        news.wait(held, [&] { return !lines.empty(); });
        std::string line = std::move(lines.front());
        lines.pop(), held.unlock();
        std::cout << std::setw(3) << seat << line << std::endl;
    });
}

static void futures_and_exceptions() {
    std::map<int, std::string> names;
    auto filled = std::async(std::launch::async, [&] { return names[1] = "one", 1; });
    auto failed = std::async(std::launch::async, [] { return std::stoi("no number"); });
    assert(names.at(filled.get()) == "one");
    try {
        failed.get(), assert(false);
    } catch (const std::invalid_argument &error) {
        std::cout << error.what() << '\n';
    }
}

static void atomics_and_shared_locks() {
    std::atomic<bool> is_dealt{false};
    std::shared_mutex lock;
    std::once_flag once;
    int dealt = 0, score = 0, trumps = 0;
    on_all_seats([&](int seat) {
        if (seat == 0) dealt = 13, is_dealt.store(true, std::memory_order_release);
        while (!is_dealt.load(std::memory_order_acquire)) std::this_thread::yield();
        std::call_once(once, [&] { trumps = 1; });
        { std::unique_lock<std::shared_mutex> writing(lock); score += dealt * trumps; }
        std::shared_lock<std::shared_mutex> reading(lock);
        assert(score >= 13);
    });
}

#define PROGRAM(name) {#name, name}

int main(int count, char **words) {
    const std::map<std::string, void (*)()> all = {
        PROGRAM(racy_capture_on_score), PROGRAM(racy_member_on_balance),
        PROGRAM(racy_container_on_pile), PROGRAM(a_local_static), PROGRAM(shared_pointers),
        PROGRAM(a_queue_of_strings), PROGRAM(futures_and_exceptions),
        PROGRAM(atomics_and_shared_locks), PROGRAM(a_local_static_at_first_sight),
        PROGRAM(an_exception_from_the_library), PROGRAM(an_exception_in_a_promise), PROGRAM(racy_assignment_on_motto),
    };
    if (count != 2) return 2;
    if (words[1] != std::string("list")) return all.at(words[1])(), 0;
    for (const auto &program : all) std::cout << program.first << '\n';
}
