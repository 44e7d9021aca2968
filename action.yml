name: Abreast
description: Did this change make it slower? One of the three jobs of a benchmark run.

inputs:
  command:
    description: accept, measure or post. Give each a job of its own.
    required: true
  request:
    description: For measure and post, the output of accept.
    default: ""
  config:
    description: For accept, the config's path on the target branch.
    default: config/config.yaml
  profile:
    description: For measure, a Slurm profile such as slurm.
    default: ""
  job:
    description: For post, the result of the measuring job.
    default: success
  name:
    description: Tells several uses in one workflow apart. The same for all three jobs.
    default: benchmarks
  token:
    description: For the API and for fetching. No build or benchmark gets it.
    default: ${{ github.token }}

outputs:
  request:
    description: What to measure. Empty if the event starts no run.
    value: ${{ steps.accept.outputs.request }}

runs:
  using: composite
  steps:
    - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      with:
        enable-cache: false
        ignore-empty-workdir: true
        working-directory: ${{ github.action_path }}

    - name: Install Abreast
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        uv venv --quiet --clear --no-project --python '>=3.11,<3.14' "$RUNNER_TEMP/abreast"
        uv pip install --quiet --python "$RUNNER_TEMP/abreast" .

    - id: accept
      if: inputs.command == 'accept'
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        ABREAST_CONFIG: ${{ inputs.config }}
        ABREAST_NAME: ${{ inputs.name }}
      run: exec "$RUNNER_TEMP/abreast/bin/abreast" github accept --configfile "$ABREAST_CONFIG" --name "$ABREAST_NAME"

    - name: Fetch
      if: inputs.command == 'measure'
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        ABREAST_REQUEST: ${{ inputs.request }}
      run: exec "$RUNNER_TEMP/abreast/bin/abreast" github fetch

    - name: Measure
      if: inputs.command == 'measure'
      shell: bash
      env:
        ABREAST_REQUEST: ${{ inputs.request }}
        ABREAST_PROFILE: ${{ inputs.profile }}
      run: exec "$RUNNER_TEMP/abreast/bin/abreast" github measure --folder "$RUNNER_TEMP/abreast-outcome" --profile "$ABREAST_PROFILE"

    - if: inputs.command == 'measure'
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: abreast-${{ inputs.name }}
        path: ${{ runner.temp }}/abreast-outcome
        overwrite: true

    - if: inputs.command == 'post'
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      continue-on-error: true # A job that failed has left none.
      with:
        name: abreast-${{ inputs.name }}
        path: ${{ runner.temp }}/abreast-outcome

    - name: Post
      if: inputs.command == 'post'
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        ABREAST_REQUEST: ${{ inputs.request }}
        ABREAST_JOB: ${{ inputs.job }}
      run: exec "$RUNNER_TEMP/abreast/bin/abreast" github post --folder "$RUNNER_TEMP/abreast-outcome" --job "$ABREAST_JOB"
