# snakemake --profile slurm compare
# docs/slurm.md tells how to add your site's account, partitions and limits.
executor: slurm
jobs: 50
scheduler: greedy
latency-wait: 60
# squeue works without an accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 1
# Otherwise a shell expands $NAME in the job's command line.
slurm-pass-command-as-script: true
default-resources:
  mem_mb_per_cpu: 2000
