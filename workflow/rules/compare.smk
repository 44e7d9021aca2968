from abreast.exports.routine import leave
from abreast.results.comparing import compare_result, gather_results


rule compare:
    """The main job: print the table and write the reports."""
    input:
        lambda _: session.wiring.whole(COMPARISON, LAUNCHES, REPORT),
    localrule: True
    run:
        conclude()


rule compare_result:
    input:
        RESULT + LAUNCHES,
        RESULT + SERIES,
    output:
        RESULT + COMPARISON,
    localrule: True
    run:
        plan, result = session.plan, wildcards.result
        compare_result(plan.results[result], plan.heading, result, plan.stored_of(result))
        leave(plan.results[result], plan.heading, result)


rule gather_results:
    input:
        lambda _: session.wiring.each_result(COMPARISON, LAUNCHES),
    output:
        WHOLE + COMPARISON,
        WHOLE + LAUNCHES,
    localrule: True
    run:
        gather_results(session.plan.heading, session.plan.results)
