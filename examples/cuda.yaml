# Needs nvcc and an NVIDIA GPU. From the repository's root:
#   abreast compare --configfile examples/cuda.yaml
source: examples/cuda
candidate:
  patch: examples/change-cuda.patch
platforms:
  gpu:
    gpu: {api: cuda}            # the architecture is asked of the GPU
builds:
  library:
    cmake:
      folder: library
      options: {PRIMITIVES_ENABLE_BENCHMARKS: ON}
benchmarks:
  kernels:
    build: library
    harness: regex
    command: ${build}/bin/bench.*
    pattern: '^(?P<name>\S+) (\S+) (?P<unit>ms)$'
