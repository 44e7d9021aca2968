// One parallel loop for every back end.
#pragma once

#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#endif

const char* backend();

#if defined(__CUDACC__) || defined(__HIPCC__)
#define CORE_FUNCTION __host__ __device__

template <class Body>
__global__ void each(int count, Body body) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) body(i);
}

template <class Body>
bool parallel_for(int count, Body body) {
  each<<<(count + 255) / 256, 256>>>(count, body);
#ifdef __HIPCC__
  return hipDeviceSynchronize() == hipSuccess;
#else
  return cudaDeviceSynchronize() == cudaSuccess;
#endif
}

inline float* allocate(int count) {
  float* data = nullptr;
#ifdef __HIPCC__
  return hipMalloc(&data, count * sizeof(float)) == hipSuccess ? data : nullptr;
#else
  return cudaMalloc(&data, count * sizeof(float)) == cudaSuccess ? data : nullptr;
#endif
}

#else
#define CORE_FUNCTION

template <class Body>
bool parallel_for(int count, Body body) {
#pragma omp parallel for
  for (int i = 0; i < count; ++i) body(i);
  return true;
}

inline float* allocate(int count) { return new float[count]; }
#endif
