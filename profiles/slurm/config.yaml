# snakemake --profile slurm compare
# docs/slurm.md tells how to add your site's account, partitions and limits.
executor: slurm
jobs: 100
scheduler: greedy
latency-wait: 60
default-resources:
  mem_mb_per_cpu: 2000
