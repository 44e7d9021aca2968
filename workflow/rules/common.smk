import sys
from pathlib import Path

from abreast.engine.session import Session
from abreast.exports.routine import leave
from abreast.results.comparing import compare_result
from abreast.results.layout import COMPARISON, LAUNCHES, PAGE, REPORT, SERIES

session = Session.of(workflow)

# A `wildcard_constraints` here would also bind the rules of a Snakefile that includes this one.
WHOLE = "results/{comparison,[^/]+}/"
RESULT = "results/{comparison,[^/]+}/{result,[^/.][^/]*/[^/]+/[^/]+}/"
SCRIPTS = Path(str(workflow.current_basedir)).parent / "scripts"


def receipt(stage, wildcard):
    return "%s.jobs/%s/{%s,[^/]+}" % (WHOLE, stage, wildcard)


def python(script):
    return [sys.executable, str(SCRIPTS / script)]


def of_result(*names):
    return lambda wildcards: session.wiring.whole(*(f"{wildcards.result}/{n}" for n in names))


def wish(resource):
    return lambda wildcards: session.wiring.resource(resource, wildcards)


def compare_and_leave(result):
    plan = session.plan
    compare_result(plan.results[result], plan.heading, result, plan.stored_of(result))
    leave(plan.results[result], plan.heading, result)


def conclude():
    if status := session.conclude():
        raise WorkflowError(f"{status.meaning} See the table above.")
