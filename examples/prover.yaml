# Like a Rust prover on ec-gpu. From the repository's root:
#   abreast bench-comparative --configfile examples/prover.yaml
#   abreast gpu-bench-comparative --configfile examples/prover.yaml
source: examples/prover
candidate:
  patch: examples/change-prover.patch
platforms:
  cpu:
  gpu:
    # This turns on the feature `cuda`, and sets CUDA_ARCH, EC_GPU_FRAMEWORK and
    # EC_GPU_CUDA_NVCC_ARGS for the GPU that is found.
    gpu: {api: cuda, arch: auto}
builds:
  crate:
    cargo:
# Criterion benches would be found by themselves. This one prints its own number.
benchmarks:
  prove:
    harness: regex
    pattern: '(?P<name>\w+) (\d+) (?P<unit>ns)'
