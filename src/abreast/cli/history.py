"""abreast history."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from abreast.config.loading import load
from abreast.errors import InputError
from abreast.files import write_text
from abreast.history import dashboard, github_action, timeline
from abreast.history.archive import warn
from abreast.history.project import Project
from abreast.history.timeline import Aliases, Timeline
from abreast.planning.planner import open_store
from abreast.planning.sides import open_own_project
from abreast.reports.formatting import count
from abreast.results.layout import DASHBOARD
from abreast.sources import revisions


def publish(files: Sequence[str], branch: str | None, output: Path | None) -> None:
    folder = output or DASHBOARD
    project = _open(files)
    remarks: list[str] = []
    seen = _timeline(project, branch, remarks)
    with _writing(folder):
        steps = dashboard.write(seen, project.name, project.url, remarks, folder)
        if not output:
            write_text(folder / ".gitignore", "*\n")
    _disown(project, [folder / name for name in dashboard.FILES])
    amounts = (count(len(seen.commits), "commit"), count(len(seen.lines), "series", "series"))
    print(f"{', '.join(amounts)}, {count(steps, 'step')}: {folder / 'index.html'}")


def import_files(files: Sequence[str], paths: Sequence[Path], benchmark: str | None) -> None:
    project = _open(files)
    runs = [run for path in paths for run in github_action.read(path, benchmark, warn)]
    new = sum(project.archive.add(run) for run in runs)
    known = f", which had the other {len(runs) - new}" if new < len(runs) else ""
    print(f"Imported {count(new, 'run')} into {project.archive.folder}{known}.")
    project.archive.push()


def export(files: Sequence[str], branch: str | None, path: Path) -> None:
    project = _open(files)
    seen = _timeline(project, branch, [])
    with _writing(path):
        write_text(path, github_action.write(seen, project.url, as_script=path.suffix == ".js"))
    _disown(project, [path])
    print(f"Exported {count(len(seen.commits), 'commit')} to {path}.")


def _open(files: Sequence[str]) -> Project:
    """A history can be read before the project has a config."""
    loaded = load([*map(Path, files)], is_optional=True)
    return open_own_project(loaded, open_store(loaded), [None])


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}. Name another.") from None


def _disown(project: Project, written: list[Path]) -> None:
    """They are no edits of the user's, and so must not make the tree dirty."""
    if tree := project.repository.files:
        project.store.own_files(tree, (path.resolve() for path in written))


def _timeline(project: Project, branch: str | None, remarks: list[str]) -> Timeline:
    project.refresh()
    repository = project.repository
    tip = revisions.resolve(repository, branch) if branch else repository.git.object("HEAD")
    aliases, damaged = Aliases(project.loaded.config.history.aliases), list[str]()
    seen = timeline.read(project.archive, repository.git, tip, aliases, damaged.append)
    if seen.elsewhere:
        others = count(seen.elsewhere, "recorded commit")
        remarks.append(
            f"Left out: {others} that {branch or 'HEAD'} does not have as a first parent."
        )
    for message in (*damaged, *remarks):
        warn(message)
    # The page may be published, and this machine's paths are nobody's business.
    remarks += [message.removeprefix(f"{project.archive.folder}/") for message in damaged]
    if not seen.lines:
        raise InputError(
            f"{project.archive.folder} holds no run of this branch. "
            "Record some with 'abreast nightly', or name another --branch."
        )
    return seen
