# Projects call this; see docs/github.md. It has no trigger of its own.
name: Benchmarks

on:
  workflow_call:
    inputs:
      runner:
        description: The label of the runner that measures, or submits to Slurm.
        type: string
        required: true
      profile:
        description: A Slurm profile, such as slurm.
        type: string
        default: ""
      config:
        description: The config's path on the target branch.
        type: string
        default: config/config.yaml
      name:
        description: Tells several calls in one workflow apart.
        type: string
        default: benchmarks
      posting-runner:
        description: The label of the runner that talks to GitHub. It must not be one that measures.
        type: string
        default: ubuntu-latest
      timeout-minutes:
        description: For the measuring job.
        type: number
        default: 360

jobs:
  # This job and the last take the caller's permissions, so a project grants only what it uses.
  accept:
    # Only spares a job for most comments. Abreast decides.
    if: github.event_name != 'issue_comment' || (github.event.issue.pull_request && contains(github.event.comment.body, '/'))
    runs-on: ${{ inputs.posting-runner }}
    timeout-minutes: 20
    outputs:
      request: ${{ steps.abreast.outputs.request }}
    steps:
      # The shorter $/ is unknown to actionlint, and to older runners.
      - &abreast
        name: Check out Abreast itself
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ job.workflow_repository }}
          ref: ${{ job.workflow_sha }}
          path: .abreast/action
          persist-credentials: false
      - id: abreast
        uses: ./.abreast/action # zizmor: ignore[self-repository]
        with:
          command: accept
          config: ${{ inputs.config }}
          name: ${{ inputs.name }}

  measure:
    needs: accept
    if: needs.accept.outputs.request != ''
    runs-on: ${{ inputs.runner }}
    timeout-minutes: ${{ inputs.timeout-minutes }}
    permissions:
      contents: read
    steps:
      - *abreast
      - uses: ./.abreast/action # zizmor: ignore[self-repository]
        with:
          command: measure
          request: ${{ needs.accept.outputs.request }}
          profile: ${{ inputs.profile }}
          name: ${{ inputs.name }}

  post:
    needs: [accept, measure]
    if: always() && needs.accept.outputs.request != ''
    runs-on: ${{ inputs.posting-runner }}
    timeout-minutes: 60
    steps:
      - *abreast
      - uses: ./.abreast/action # zizmor: ignore[self-repository]
        with:
          command: post
          request: ${{ needs.accept.outputs.request }}
          job: ${{ needs.measure.result }}
          name: ${{ inputs.name }}
