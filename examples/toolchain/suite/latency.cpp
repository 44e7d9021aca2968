#include <runtime.h>

#include <chrono>
#include <cstdio>

int main() {
  long done = 0;
  auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < KERNELS; ++i) submit([&] { ++done; });
  std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
  std::printf("submit %g ns\n", took.count() / done);
}
