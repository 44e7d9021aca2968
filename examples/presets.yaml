# Like CUB: a preset, a source subfolder, two architectures, and many targets. From the root:
#   abreast compare --configfile examples/presets.yaml --benchmark reduce
source: examples/cuda
candidate:
  patch: examples/change-cuda.patch
platforms:
  gpu:
    gpu: {api: cuda, arch: [89, 90]}    # replaces the preset's `native`, which needs a GPU to build
builds:
  library:
    cmake: {folder: library, preset: benchmark}
# Only the selected benchmarks' targets are built. For CUB itself, `harness: cub` with
# `args: [-R, '.*scan.exclusive.sum.*']` knows its command and targets.
benchmarks:
  reduce: &kernel
    build: library
    targets: [bench.reduce]
    harness: regex
    command: ${build}/bin/bench.reduce
    pattern: '^(?P<name>\S+) (\S+) (?P<unit>ms)$'
  scale:
    <<: *kernel
    targets: [bench.scale]
    command: ${build}/bin/bench.scale
