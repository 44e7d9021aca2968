"""The end of a comparison: the report, the table, the files asked for and the exit status."""

from abreast.engine.keeping import keep
from abreast.errors import ExitStatus
from abreast.exports import files, page
from abreast.exports.sheet import Sheet
from abreast.files import write_text
from abreast.planning.plan import Plan
from abreast.reports import markdown
from abreast.reports.summary import Summary
from abreast.reports.terminal import print_summary
from abreast.results.layout import PAGE, REPORT, View


def write_report(view: View) -> None:
    sheet = Sheet.read(view.root)
    write_text(view.root / REPORT, markdown.render(sheet.comparison))
    write_text(view.root / PAGE, page.write(sheet))


def conclude(plan: Plan) -> ExitStatus:
    root = plan.view.root
    sheet = Sheet.read(root)
    reused = sum(
        result not in plan.work.estimates and not task.subject.unavailable
        for result, task in plan.results.items()
    )
    which = "All" if reused == len(plan.results) else f"{reused} of {len(plan.results)}"
    footer = f"{which} results were measured earlier; --fresh measures again.\n" if reused else ""
    print_summary(
        summary := Summary(sheet.comparison),
        f"{footer}Report: {root / PAGE}, and {REPORT} beside it",
    )
    try:
        for remark in keep(plan.keeping, sheet) if plan.keeping else ():
            print(remark)
    finally:
        files.write(sheet, plan.wanted_files)
    status = sheet.comparison.exit_status(fail_on_regression=plan.fail_on_regression)
    is_first_save = plan.keeping and plan.keeping.save
    if plan.fail_on_regression and plan.heading.basis == "missing" and not is_first_save:
        status = status or ExitStatus.UNDECIDED  # A gate that compared nothing has not passed.
    plan.board.post(answer=summary.answer, status=status)
    return status
