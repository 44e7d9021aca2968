rule build:
    """Build both sides."""
    input:
        lambda _: session.wiring.built_up_to("build"),
    localrule: True


rule compile_build:
    input:
        lambda wildcards: session.wiring.before_stage("build", wildcards.build),
    output:
        receipt("build", "build"),
    group:
        "build-{build}"
    threads: lambda wildcards: session.wiring.build_threads(wildcards.build)
    resources:
        slurm_partition=wish("slurm_partition"),
        runtime=wish("runtime"),
        constraint=wish("constraint"),
        slurm_extra=wish("slurm_extra"),
    params:
        script=python("run_stage.py"),
    shell:
        "exec {params.script:q} build {wildcards.build} {threads}"
