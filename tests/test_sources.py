import hashlib
import os
import shutil
import subprocess
import uuid

import pytest
from support import Repo

from abreast.config.loading import load
from abreast.errors import InputError
from abreast.planning.sides import resolve_sides
from abreast.sources.checkout import check_out
from abreast.store import Store


@pytest.fixture
def sides(project, monkeypatch):
    monkeypatch.chdir(project.path)
    project.configure()

    def sides(*settings):
        return resolve_sides(load([], settings), Store.open(str(project.store))).by_name.values()

    return sides


@pytest.fixture
def checkout(tmp_path):
    def checkout(side):
        folder = tmp_path / uuid.uuid4().hex
        check_out(side.trees, folder)
        return folder

    return checkout


def files_of(folder):
    paths = (p for p in folder.rglob("*") if p.is_file() and ".git" not in p.parts)
    return {str(path.relative_to(folder)): path.read_text() for path in paths}


def state_of(folder):
    return {p: hashlib.sha1(p.read_bytes()).digest() for p in folder.rglob("*") if p.is_file()}


def test_the_working_tree_is_snapshotted_and_never_touched(project, sides, checkout):
    tracked = dict.fromkeys(
        ["edited", "deleted", "staged", "assumed", "skipped", "results/mine"], "old"
    )
    head = project.commit({**tracked, ".gitignore": "*.o\n"})
    project.git("update-index", "--assume-unchanged", "assumed")
    project.git("update-index", "--skip-worktree", "skipped")
    project.write(
        dict.fromkeys(["edited", "staged", "assumed", "skipped", "results/mine", "new é*"], "new")
    )
    project.write({"x.o": "ignored", "sub/.snakemake/log": "", "results/a-vs-b/report.md": ""})
    project.git("add", "staged", "config")
    (project.path / "deleted").unlink()
    before = state_of(project.path)

    baseline, candidate = sides()

    assert files_of(checkout(candidate)) == {
        ".gitignore": "*.o\n",
        **dict.fromkeys(
            ["edited", "staged", "assumed", "skipped", "results/mine", "new é*"], "new"
        ),
    }
    assert state_of(project.path) == before
    assert candidate.revision.name == "working tree, with changes to assumed, deleted and 5 more"
    assert (baseline.revision.commit, baseline.revision.dirty) == (head, False)
    assert (candidate.revision.commit, candidate.revision.dirty) == (head, True)


def test_a_clean_tree_is_its_commit_and_is_compared_with_the_parent(project, sides):
    old, new = project.two_commits()
    baseline, candidate = sides()
    assert (baseline.revision.commit, candidate.revision.dirty) == (old, False)
    assert [side.key for side in sides(f"baseline={new}")] == [candidate.key] * 2


def test_a_branch_is_compared_with_its_fork_point(project, sides):
    _, fork = project.two_commits()
    project.commit({"later": "on main"})
    project.git("checkout", "-b", "work", fork)
    project.commit({"one": "1"})
    project.commit({"two": "2"})
    baseline, _ = sides()
    assert baseline.revision.commit == fork


def test_a_lone_commit_asks_for_a_baseline(project, sides):
    project.commit({"a": "1"})
    with pytest.raises(InputError, match="no parent to compare with"):
        sides()


def test_an_unknown_revision_gets_a_suggestion(project, sides):
    project.two_commits()
    with pytest.raises(InputError, match=r"unknown revision 'mian'.*Did you mean 'main'"):
        sides("baseline=mian")
    for odd in ("--all", "HEAD..HEAD", "^HEAD", "HEAD:values", ""):
        with pytest.raises(InputError, match="unknown revision"):
            sides(f"baseline={odd}")


def test_a_name_with_two_meanings_is_refused(project, sides):
    old, new = project.two_commits()
    project.git("tag", "v1", old)
    project.git("branch", "v1", new)
    with pytest.raises(InputError, match="ambiguous"):
        sides("baseline=v1")


def test_a_url_is_fetched_anew_each_time(project, sides, checkout, tmp_path):
    remote = Repo(tmp_path / "remote")
    remote.commit({"a": "1"})
    for text in "23":
        previous = remote.git("rev-parse", "HEAD")
        remote.commit({"a": text})
        baseline, candidate = sides(f"source=file://{remote.path}")
        assert baseline.revision.commit == previous
        assert files_of(checkout(candidate)) == {"a": text}


def test_a_build_can_describe_its_checkout(project, sides, checkout):
    old, _ = project.two_commits()
    project.git("tag", "-a", "-m", "first", "v1", old)
    project.write({"values": "edited"})
    folder = checkout(list(sides())[1])
    described = subprocess.check_output(["git", "describe", "--dirty"], cwd=folder, text=True)
    assert described.startswith("v1-1-g")
    assert described.endswith("-dirty\n")


def test_a_folder_of_a_repository_ignores_edits_outside_it(project, sides, checkout):
    project.commit({"lib/a": "1", "other": "1"})
    project.commit({"lib/a": "2"})
    project.write({"other": "2"})
    assert [files_of(checkout(side)) for side in sides("source=lib")] == [{"a": "1"}, {"a": "2"}]


def test_a_patch_applies_to_a_folder_without_history(project, sides, checkout):
    shutil.rmtree(project.path / ".git")
    project.write({"lib/a": "1\n", "p": "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+2\n"})
    project.configure(source="lib", candidate={"patch": "p"})
    assert [files_of(checkout(side)) for side in sides()] == [{"a": "1\n"}, {"a": "2\n"}]


def test_a_linked_worktree_inside_a_git_hook(project, sides, checkout, tmp_path, monkeypatch):
    project.two_commits()
    project.git("worktree", "add", tmp_path / "linked")
    (tmp_path / "linked/values").write_text("edited")
    monkeypatch.setitem(os.environ, "GIT_DIR", str(project.path / ".git"))
    _, candidate = sides(f"source={tmp_path / 'linked'}")
    assert files_of(checkout(candidate))["values"] == "edited"


class TestSubmodules:
    @pytest.fixture(autouse=True)
    def _nested_submodules(self, project, tmp_path):
        inner, self.outer = Repo(tmp_path / "inner"), Repo(tmp_path / "outer")
        inner.commit({"i": "1"})
        self.outer.git("submodule", "add", "../inner", "inner")
        self.outer.commit({"o": "1"})
        project.git("submodule", "add", "../outer", "third party/outer")
        project.commit({"p": "1"})
        self.outer.commit({"o": "2"})
        project.git("-C", "third party/outer", "pull")
        project.git("commit", "-am", "bump")

    @pytest.mark.parametrize("by_url", [False, True])
    def test_each_side_gets_its_own_recursively(self, project, sides, checkout, by_url):
        source = f"file://{project.path}" if by_url else "."
        for side, version in zip(sides(f"source={source}"), "12", strict=True):
            files = files_of(checkout(side))
            assert (files["third party/outer/o"], files["third party/outer/inner/i"]) == (
                version,
                "1",
            )

    def test_edits_inside_one_count(self, project, sides, checkout):
        project.write({"third party/outer/o": "edited"})
        _, candidate = sides()
        assert candidate.revision.dirty
        assert files_of(checkout(candidate))["third party/outer/o"] == "edited"

    def test_an_unreachable_one_stops_early_and_can_be_switched_off(
        self, sides, checkout, tmp_path
    ):
        shutil.rmtree(tmp_path / "inner")
        with pytest.raises(InputError, match="submodules: false"):
            sides()
        for side in sides("submodules=false"):
            assert set(files_of(checkout(side))) == {"p", ".gitmodules"}
