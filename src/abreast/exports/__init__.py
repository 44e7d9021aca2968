"""A comparison in the formats that other tools read."""

from collections.abc import Callable

from abreast.errors import InputError, did_you_mean
from abreast.exports import case_table, cccl_perf, criterion, github_action, go_text, junit, page
from abreast.exports.sheet import Sheet
from abreast.reports import markdown
from abreast.verdicts.table import CANDIDATE, SIDES

_OF_ONE_SIDE: dict[str, Callable[[Sheet, str], str]] = {
    "cargo-criterion": criterion.messages,
    "critcmp": criterion.critcmp_baseline,
    "customSmallerIsBetter": github_action.smaller_is_better,
    "customBiggerIsBetter": github_action.bigger_is_better,
    "go": go_text.write,
    "perf": cccl_perf.write,
}
_OF_BOTH_SIDES: dict[str, Callable[[Sheet], str]] = {
    "criterion-table": criterion.table_input,
    "html": page.write,
    "junit": junit.write,
    "csv": case_table.write,
    "json": lambda sheet: sheet.comparison.text,
    "markdown": lambda sheet: markdown.render(sheet.comparison),
}


def writer(wanted: str) -> Callable[[Sheet], str]:
    """For FORMAT or FORMAT:SIDE."""
    name, _, side = wanted.partition(":")
    if name in _OF_BOTH_SIDES:
        if side:
            raise InputError(f"the format {name} holds both sides. Remove ':{side}'.")
        return _OF_BOTH_SIDES[name]
    if name not in _OF_ONE_SIDE:
        advice = did_you_mean(name, [*_OF_ONE_SIDE, *_OF_BOTH_SIDES])
        raise InputError(f"there is no format '{name}'. {advice}")
    if side and side not in SIDES:
        raise InputError(f"there is no side '{side}'. {did_you_mean(side, SIDES)}")
    return lambda sheet: _OF_ONE_SIDE[name](sheet, side or CANDIDATE)
