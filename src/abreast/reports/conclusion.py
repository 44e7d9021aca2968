"""The end of a comparison: the report, the table, the copies asked for and the exit status."""

from pathlib import Path

from abreast.config.model import Config
from abreast.errors import ExitStatus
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
    comparison = Comparison.read(root / COMPARISON)
    reused = len(plan.results) - sum(map(len, plan.work.packs.values()))
    which = "All" if reused == len(plan.results) else f"{reused} of {len(plan.results)}"
    footer = f"{which} results were measured earlier; --fresh measures again.\n" if reused else ""
    print_summary(Summary(comparison), f"{footer}Report: {root / REPORT}")
    for name, copy in ((COMPARISON, config.json_file), (REPORT, config.markdown)):
        if copy:
            # Written in place, since it may be a device or a file that a CI runner holds open.
            target = Path(copy).expanduser()
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes((root / name).read_bytes())
    return comparison.exit_status(fail_on_regression=config.fail_on_regression)
