// Three tills that count their takings behind one lock, and a clerk who sleeps: a slow line, and a wait.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

namespace shop {
std::mutex ledger_lock;
volatile unsigned long ledger;

static inline unsigned long checksum(unsigned long sum, unsigned long item)
{
    return (sum * 31 + item) % 1000003;
}

__attribute__((noinline)) void post(long items)
{
    std::lock_guard<std::mutex> held(ledger_lock);
    unsigned long sum = ledger;
    for (long item = 0; item < items; item++)
        sum = checksum(sum, item);
    ledger = sum;
}

__attribute__((noinline)) void rest()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
}
} // namespace shop

int main(int argc, char **argv)
{
    int sales = argc > 1 ? std::atoi(argv[1]) : 20;
    std::vector<std::thread> tills;
    for (int till = 0; till < 3; till++)
        tills.emplace_back([=] {
            for (int sale = 0; sale < sales; sale++)
                shop::post(2000000);
        });
    shop::rest();
    for (std::thread &till : tills)
        till.join();
    std::puts("closed");
}
