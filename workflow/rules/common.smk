import sys
from pathlib import Path

from abreast.engine.session import Session
from abreast.results.layout import COMPARISON, LAUNCHES, PAGE, REPORT, SERIES

session = Session(workflow)

WHOLE = "results/{comparison}/"
RESULT = WHOLE + "{result}/"
PYTHON = sys.executable
SCRIPTS = Path(str(workflow.current_basedir)).parent / "scripts"


wildcard_constraints:
    comparison="[^/]+",
    result="[^/.][^/]*/[^/]+/[^/]+",
    build="[^/]+",
    pack="[^/]+",


def receipt(stage, name):
    return f"{WHOLE}.jobs/{stage}/{name}"


def wish(resource):
    return lambda wildcards: session.wiring.resource(resource, wildcards)


def conclude():
    if status := session.conclude():
        raise WorkflowError(f"{status.meaning} See the table above.")


onstart:
    session.start()


onsuccess:
    session.stop_progress()


onerror:
    session.stop_progress()
