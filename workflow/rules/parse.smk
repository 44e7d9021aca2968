from abreast.results.parsing import parse_result


rule parse:
    """Write each result's table of launches."""
    input:
        lambda _: session.wiring.each_result(LAUNCHES, SERIES),
    localrule: True


rule parse_result:
    input:
        lambda wildcards: session.wiring.measured(wildcards.result),
    output:
        RESULT + LAUNCHES,
        RESULT + SERIES,
    localrule: True
    run:
        plan, result = session.plan, wildcards.result
        parse_result(plan.task_of(result), plan.heading, result, plan.stop_of(result))
