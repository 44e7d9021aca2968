"""The end of a comparison: the report, the table, the files asked for and the exit status."""

from abreast.errors import ExitStatus
from abreast.exports import files
from abreast.exports.sheet import Sheet
from abreast.files import write_text
from abreast.planning.plan import Plan
from abreast.reports import markdown
from abreast.reports.summary import Summary
from abreast.reports.terminal import print_summary
from abreast.results.comparison import Comparison
from abreast.results.layout import COMPARISON, REPORT, View


def write_report(view: View) -> None:
    write_text(view.root / REPORT, markdown.render(Comparison.read(view.root / COMPARISON)))


def conclude(plan: Plan) -> ExitStatus:
    root = plan.view.root
    sheet = Sheet.read(root)
    reused = sum(
        result not in plan.work.estimates and not task.subject.unavailable
        for result, task in plan.results.items()
    )
    which = "All" if reused == len(plan.results) else f"{reused} of {len(plan.results)}"
    footer = f"{which} results were measured earlier; --fresh measures again.\n" if reused else ""
    print_summary(summary := Summary(sheet.comparison), f"{footer}Report: {root / REPORT}")
    files.write(sheet, plan.wanted_files)
    status = sheet.comparison.exit_status(fail_on_regression=plan.fail_on_regression)
    plan.board.post(answer=summary.answer, status=status)
    return status
