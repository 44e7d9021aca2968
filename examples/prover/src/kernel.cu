extern "C" __global__ void square(unsigned long long* elements) {
  elements[threadIdx.x] = elements[threadIdx.x] * elements[threadIdx.x] % 4294967291u;
}
