// Eight cases of different character. The file `planted`, in the folder it runs in, has lines such
// as "hash 5", which give a case 5% more work, and "startup 200", a wait in milliseconds.
// A change is data, not code, so both sides' executables are the same byte for byte.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

using Word = std::uint64_t;

Word scramble(Word x) { return (x ^ (x >> 29)) * 0x9e3779b97f4a7c15 + 1; }

Word hash(Word x, int steps) {
  while (steps--) x = scramble(x);
  return x;
}

Word floats(Word x, int steps) {
  double value = x % 100;
  while (steps--) value = std::sqrt(value + 2.5);
  return value;
}

Word branches(Word x, int steps) {
  while (steps--) {
    x = scramble(x);
    if (x >> 63) benchmark::DoNotOptimize(x += 3);
  }
  return x;
}

Word allocate(Word x, int steps) {
  static void* held[256];
  while (steps--) {
    x = scramble(x);
    std::free(held[x >> 56]);
    held[x >> 56] = std::malloc(16 + (x >> 20) % 2000);
  }
  return x;
}

Word system_calls(Word x, int steps) {
  while (steps--) x += getppid();
  return x;
}

// Each load's address depends on the load before.
template <int Kibibytes>
Word chase(Word x, int steps) {
  static std::vector<Word> table(Kibibytes * 128, 1);
  while (steps--) x = scramble(x + table[(x >> 32) % (Kibibytes * 128)]);
  return x;
}

// Its speed depends on where the stack lies in relation to cache lines and to static data.
Word stack_copy(Word x, int steps) {
  static char source[1024];
  char target[1024];
  while (steps--) {
    std::size_t size = sizeof target;
    benchmark::DoNotOptimize(size);
    __builtin_memcpy(target, source, size);
    benchmark::DoNotOptimize(target);
    benchmark::DoNotOptimize(source);
  }
  return x;
}

struct Case {
  const char* name;
  Word (*work)(Word, int);
};

}  // namespace

int main(int argc, char** argv) {
  const auto started = std::chrono::steady_clock::now();
  std::map<std::string, int> planted;
  std::ifstream file("planted");
  for (std::string name; file >> name;) file >> planted[name];
  std::this_thread::sleep_for(std::chrono::milliseconds(planted["startup"]));

  const Case cases[] = {{"hash", hash},         {"floats", floats},
                        {"branches", branches}, {"allocate", allocate},
                        {"calls", system_calls}, {"cache", chase<1024>},
                        {"memory", chase<16384>}, {"stack", stack_copy}};
  for (const Case& one : cases) {
    const int steps = 500 + 5 * planted[one.name];
    benchmark::RegisterBenchmark(one.name, [=](benchmark::State& state) {
      static Word x = 1;
      x = one.work(x, 1);  // Sets up outside the timed loop.
      for (auto _ : state) benchmark::DoNotOptimize(x = one.work(x, steps));
      // Tells a recording what each repetition cost, with its set-up and trial runs.
      state.counters["clock"] =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    });
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
