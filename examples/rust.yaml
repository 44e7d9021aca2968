# From the repository's root: abreast compare --configfile examples/rust.yaml
source: examples/rust
candidate:
  patch: examples/change-rust.patch
builds:
  crate:
    cargo:
benchmarks:
  primes:
    build: crate
    harness: criterion
budget: 40s
