#pragma once

constexpr int blocks = 1024, threads = 256;

template <class Visit>
__device__ void for_each_index(int count, Visit visit) {
  for (int i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads) visit(i);
}

static __global__ void fill(float* data, int count) {
  for_each_index(count, [=](int i) { data[i] = 1.0f; });
}

static __global__ void scale(float* data, int count) {
  for_each_index(count, [=](int i) { data[i] *= 1.0001f; });
}

// Adds the other elements to the first.
static __global__ void reduce(float* data, int count) {
  float sum = 0;
  for_each_index(count - 1, [&](int i) { sum += data[i + 1]; });
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) atomicAdd(data, sum);
}
