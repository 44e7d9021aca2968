from abreast.results.comparing import gather_results


rule compare:
    """The main job: print the table and write the reports."""
    input:
        lambda _: session.wiring.whole(COMPARISON, LAUNCHES, REPORT),
    localrule: True
    run:
        conclude()


rule compare_result:
    input:
        of_result(LAUNCHES, SERIES),
    output:
        RESULT + COMPARISON,
    localrule: True
    run:
        compare_and_leave(wildcards.result)


rule gather_results:
    input:
        lambda _: session.wiring.each_result(COMPARISON, LAUNCHES),
    output:
        WHOLE + COMPARISON,
        WHOLE + LAUNCHES,
    localrule: True
    run:
        gather_results(session.plan.heading, session.plan.results)
