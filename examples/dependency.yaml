# Like Kokkos Kernels: a dependency that does not change, and many platforms. From the root:
#   abreast compare --configfile examples/dependency.yaml --platform host-g++-serial
source: examples/dependency/kernels
candidate:
  patch: examples/change-dependency.patch
platforms:
  host:
    matrix: {cxx: [g++, clang++-15], backend: [serial, openmp]}
    exclude: [{cxx: clang++-15, backend: openmp}]
    env: {CXX: "${matrix.cxx}"}
    options: {CORE_BACKEND: "${matrix.backend}"}    # for every CMake build of the platform
  cuda:
    gpu: {api: cuda, arch: [90]}
    # Kokkos would take {Kokkos_ENABLE_CUDA: ON, "Kokkos_ARCH_${kokkos_arch}": ON}.
    options: {CORE_BACKEND: cuda}
  rocm:
    gpu: {api: rocm, arch: [gfx90a]}
    env: {CXX: hipcc, HIP_PLATFORM: amd}
    options: {CORE_BACKEND: hip}
  arm:
    env: {CXX: aarch64-linux-gnu-g++}               # cross-compiled on the usual build nodes
    slurm: {partition: arm}
builds:
  core:
    # Its own source makes it the same for both sides, so it is built once a platform.
    # For Kokkos: its URL, and `revision: 4.6.02`.
    source: examples/dependency/core
    cmake:
  kernels:
    needs: [core]                                   # find_package then finds its install folder
    cmake:
      options: {KERNELS_ENABLE_BENCHMARKS: ON}
benchmarks:
  kernels:
    build: kernels
    ctest: Benchmark
    harness: regex
    pattern: {took: 'took (\S+) s'}
    unit: s
