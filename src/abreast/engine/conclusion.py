"""The end of a comparison: the report, the table, the files asked for and the exit status."""

from abreast.config.model import Config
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


def conclude(plan: Plan, config: Config) -> ExitStatus:
    root = plan.view.root
    sheet = Sheet.read(root)
    reused = len(plan.results) - sum(map(len, plan.work.packs.values()))
    which = "All" if reused == len(plan.results) else f"{reused} of {len(plan.results)}"
    footer = f"{which} results were measured earlier; --fresh measures again.\n" if reused else ""
    print_summary(Summary(sheet.comparison), f"{footer}Report: {root / REPORT}")
    files.write(sheet, config.wanted_files)
    return sheet.comparison.exit_status(fail_on_regression=config.fail_on_regression)
