from abreast.engine.conclusion import write_report


rule report:
    """Write the reports, without printing the table."""
    input:
        lambda _: session.wiring.whole(COMPARISON, LAUNCHES, REPORT),
    localrule: True


rule write_report:
    input:
        lambda _: session.wiring.whole(COMPARISON),
    output:
        WHOLE + REPORT,
        WHOLE + PAGE,
    localrule: True
    run:
        write_report(session.plan.view)
