rule run:
    """Measure whatever the store lacks."""
    input:
        lambda _: session.wiring.measured(),
    localrule: True


rule run_pack:
    input:
        lambda wildcards: session.wiring.before_pack(wildcards.pack),
    output:
        receipt("run", "pack"),
    threads: lambda wildcards: session.wiring.run_threads(wildcards.pack)
    resources:
        slurm_partition=wish("slurm_partition"),
        runtime=wish("runtime"),
        gpu=wish("gpu"),
        gpu_model=wish("gpu_model"),
        constraint=wish("constraint"),
        slurm_extra=wish("slurm_extra"),
    params:
        script=python("run_pack.py"),
    shell:
        "exec {params.script:q} {wildcards.pack}"
