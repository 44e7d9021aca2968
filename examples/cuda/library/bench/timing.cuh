#pragma once

#include <cstdio>
#include <cstdlib>

#include "primitives.cuh"

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

inline void time_kernel(const char* name, void (*kernel)(float*, int)) {
  constexpr int repetitions = 50;
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  for (int power : {22, 26}) {
    int count = 1 << power;
    float* data;
    check(cudaMalloc(&data, count * sizeof(float)));
    check(cudaMemset(data, 0, count * sizeof(float)));
    // The first half raises the clock.
    for (int i = -repetitions; i < repetitions; ++i) {
      if (i == 0) check(cudaEventRecord(start));
      kernel<<<blocks, threads>>>(data, count);
    }
    check(cudaGetLastError());
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    float milliseconds;
    check(cudaEventElapsedTime(&milliseconds, start, stop));
    std::printf("%s/2^%d %g ms\n", name, power, milliseconds / repetitions);
    check(cudaFree(data));
  }
}
