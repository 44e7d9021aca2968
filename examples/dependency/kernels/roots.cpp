#include <core.h>

#include <chrono>
#include <cstdio>

struct SquareRoot {
  float* roots;

  CORE_FUNCTION void operator()(int i) const {
    float root = 1;
    for (int step = 0; step < 16; ++step) root = (root + i / root) / 2;
    roots[i] = root;
  }
};

int main() {
  constexpr int count = 1 << 18;
  SquareRoot body{allocate(count)};
  if (!body.roots || !parallel_for(count, body)) return std::fputs("no device\n", stderr), 1;
  auto start = std::chrono::steady_clock::now();
  parallel_for(count, body);
  std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  std::printf("%s took %g s\n", backend(), took.count());
}
