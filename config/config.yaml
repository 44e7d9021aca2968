# Compares the bundled C++ library with and without a patch. docs/config.md lists every key.
source: examples/cpp
candidate:
  patch: examples/change-cpp.patch
builds:
  textkit:
    cmake:
      options: {TEXTKIT_BENCHMARKS: ON}
benchmarks:
  text:
    build: textkit
    harness: json
    command: ${build}/bench ${output}
budget: 40s
