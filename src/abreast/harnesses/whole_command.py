"""Any command, timed from outside."""

from collections.abc import Iterator

from abreast.harnesses.content import ONLY_FILE, Content, Output
from abreast.harnesses.format import timed
from abreast.harnesses.harness import Harness, Remains
from abreast.verdicts.table import Reading


class WholeCommand(Harness):
    name = "command"
    can_select = False

    def collect(self, remains: Remains) -> Output:
        return {ONLY_FILE: repr(remains.seconds).encode()}

    def readings(self, content: Content) -> Iterator[Reading]:
        yield timed("command", float(content.text))
