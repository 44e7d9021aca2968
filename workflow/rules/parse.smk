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
        plan = session.plan
        parse_result(plan.results[wildcards.result], plan.heading, Path(output[0]).parent)
