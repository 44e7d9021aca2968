# Like AdaptiveCpp with sycl-bench: the change is in a compiler, and a pinned suite is built with it.
#   abreast compare --configfile examples/toolchain.yaml --platform opencl
source: examples/toolchain/compiler
candidate:
  patch: examples/change-toolchain.patch
platforms:
  cuda:
    matrix: {clang: [14, 15], cuda: [11.0, 12.4]}   # named like cuda-15-11.0
    exclude: [{clang: 14, cuda: 12.4}]
    gpu: {api: cuda, arch: [80]}
    options:
      CLANG_EXECUTABLE_PATH: /usr/bin/clang++-${matrix.clang}
      CUDA_TOOLKIT_ROOT_DIR: /opt/cuda-${matrix.cuda}
      WITH_CUDA_BACKEND: ON
  rocm:
    gpu: {api: rocm, arch: [gfx90a]}
    options: {CLANG_EXECUTABLE_PATH: /usr/bin/clang++-15, WITH_ROCM_BACKEND: ON}
  opencl:
    options: {CLANG_EXECUTABLE_PATH: /usr/bin/clang++-15, WITH_OPENCL_BACKEND: ON}
builds:
  compiler:
    cmake: {install: true}
    after: echo -std=c++17 -Qunused-arguments > ${install}/flags
  suite:
    source: examples/toolchain/suite                # for sycl-bench: its URL, and a `revision`
    needs: [compiler]                               # so each side builds it against its own prefix
    cmake:
      options: {CMAKE_CXX_COMPILER: "${compiler.install}/bin/minicc"}
      targets: [latency]
benchmarks:
  latency:
    build: suite
    harness: regex                                  # for sycl-bench: sycl-bench
    command: ${build}/latency
    pattern: '(?P<name>\w+) (\S+) (?P<unit>ns)'
