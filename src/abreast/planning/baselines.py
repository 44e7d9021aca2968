"""Tells a saved baseline from a revision, and brings it back."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from abreast.errors import InputError, did_you_mean
from abreast.history import archive
from abreast.history.project import Project
from abreast.history.records import Baseline
from abreast.sources import revisions
from abreast.sources.git import Tree
from abreast.sources.sides import Revision, Side, SideResolver

SAVED, GIT = "saved:", "git:"


@dataclass(frozen=True)
class Saved:
    name: str
    file: Path | None
    """None if nothing is saved under that name yet."""
    record: Baseline | None

    @property
    def revision(self) -> Revision:
        if not (record := self.record):
            return Revision(f"none: nothing is saved as {self.name}", None, "", dirty=False)
        day = datetime.fromtimestamp(record.recorded, UTC).date()
        name = f"saved as {self.name} on {day}" + ", with uncommitted changes" * record.dirty
        return Revision(name, record.commit, record.subject, record.dirty)

    def side(self, resolver: SideResolver) -> Side | None:
        """None where its files are gone."""
        if not (record := self.record):
            return None
        git = resolver.repository.git
        if all(
            git.ask("rev-list", "--objects", "--quiet", one.tree) is not None
            for one in record.trees
        ):
            trees = [Tree(git, one.path, one.commit, one.tree) for one in record.trees]
            return Side(self.revision, trees, record.key)
        with suppress(InputError):
            if record.commit and not record.dirty:
                found = resolver.named(record.commit)
                return Side(self.revision, found.trees, found.key)
        return None


def look_up(typed: str, project: Project, being_saved: str | None) -> Saved | None:
    """None if it means a revision."""
    name = typed.removeprefix(SAVED)
    if name != typed:
        check_name(name)
    elif not (_is_name(name) and (name == being_saved or project.may_have_files)):
        return None
    project.refresh()
    file = project.archive.baseline_file(name)
    if name == typed:
        is_revision = revisions.exists(project.repository, name)
        if is_revision and file:
            raise InputError(
                f"'{name}' is both a saved baseline and a revision. "
                f"Write {SAVED}{name} or {GIT}{name}."
            )
        if not file and (is_revision or name != being_saved):
            _refuse_near_miss(name, [] if is_revision else project.archive.baseline_names)
            return None
    return Saved(name, file, archive.read(Baseline, file) if file else None)


def check_name(name: str) -> None:
    if not _is_name(name):
        raise InputError(f"'{name}' is no name for a baseline. Use letters, digits and . _ + -")


def _is_name(name: str) -> bool:
    return name != "HEAD" and bool(archive.NAME.fullmatch(name))


def _refuse_near_miss(name: str, names: list[str]) -> None:
    if names and (advice := did_you_mean(name, names, "-")) != "-":
        raise InputError(f"'{name}' is neither a revision nor a saved baseline. {advice}")
