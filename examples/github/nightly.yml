name: Nightly benchmarks
on:
  schedule: [{cron: "17 2 * * *"}]
  workflow_dispatch:
permissions: {}
jobs:
  nightly:
    uses: OWNER/abreast/.github/workflows/benchmark.yml@0000000000000000000000000000000000000000
    # Writing is for the history's branch and for commit comments.
    permissions: {contents: write, statuses: write}
    with: {runner: gpu}
