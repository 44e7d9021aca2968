rule configure:
    """Configure both sides."""
    input:
        lambda _: session.wiring.built_up_to("configure"),
    localrule: True


rule configure_build:
    input:
        lambda wildcards: session.wiring.before_stage("configure", wildcards.build),
    output:
        receipt("configure", "build"),
    group:
        "build-{build}"
    resources:
        slurm_partition=wish("slurm_partition"),
        runtime=wish("runtime"),
        constraint=wish("constraint"),
        slurm_extra=wish("slurm_extra"),
    params:
        script=python("run_stage.py"),
    shell:
        "exec {params.script:q} configure {wildcards.build} {threads}"
