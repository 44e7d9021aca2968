from abreast.engine.jobs import run_stage


rule checkout:
    """Check out both sides."""
    input:
        lambda _: session.wiring.built_up_to("checkout"),
    localrule: True


rule checkout_source:
    output:
        receipt("checkout", "build"),
    localrule: True
    run:
        run_stage(session.plan, wildcards.build, "checkout")
