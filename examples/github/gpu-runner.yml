name: Benchmarks
on: # zizmor: ignore[dangerous-triggers] No job with a writing token runs a pull request's code.
  issue_comment: {types: [created]}
  pull_request_target: {types: [labeled]}
  push: {branches: [main]}
permissions: {}
jobs:
  benchmarks:
    uses: OWNER/abreast/.github/workflows/benchmark.yml@0000000000000000000000000000000000000000
    permissions: {contents: read, pull-requests: write, statuses: write}
    with: {runner: gpu}
