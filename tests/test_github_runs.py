"""From an event, through real builds and the Action's steps, to the comment."""

import json
import os
import re
import shutil
from pathlib import Path

import clusters
import pytest
from actions import PULL
from hub import TOKEN
from support import BENCH, ROOT, json_benchmark, need_program

from abreast.errors import InputError
from abreast.github import workspace

# Prints what it can see, and says where it could write.
CURIOUS = r"""#!/bin/sh
{ env; cat "$GITHUB_WORKSPACE"/.abreast/*/tree/.git/config; } >"$1/seen" 2>&1
for place in "$TRUSTED" "$GITHUB_WORKSPACE"/.abreast/*/tree/.git "$RUNNER_TEMP" "$HOME"; do
    touch "$place/planted" 2>/dev/null
done
cat "$RUNNER_TEMP/../../.credentials" "$HOME/.netrc" >>"$1/seen" 2>/dev/null
sbatch --wrap=true --output=/dev/null >>"$1/seen" 2>/dev/null
grep -E 'ghs_|Basic|hunter2|Submitted|GITHUB_OUTPUT' "$1/seen" && exit 1
echo "It found nothing."
"""


def obeyed(log):
    """What the runner would take for commands."""
    return re.findall(
        r"(?m)^\s*::.*|##\[.*", re.sub(r"(?s)::stop-commands::(\w+)\n.*?\n::\1::\n", "", log)
    )


def test_a_comment_leads_through_a_real_build_to_the_reply(actions, project, hub):
    need_program("cmake")
    shutil.copytree(ROOT / "examples/cpp", project.path, dirs_exist_ok=True)
    project.git("add", ".")
    benchmark = {"build": "lib", "harness": "json", "command": "${build}/bench ${output}"}
    builds = {"lib": {"cmake": {"options": {"TEXTKIT_BENCHMARKS": "ON"}}}}
    benchmark["filter"] = "count_words"
    base = actions.configure(
        builds=builds, benchmarks={"text": benchmark}, fail_on_regression="true"
    )
    project.git("apply", ROOT / "examples/change-cpp.patch")
    changed = {"textkit.cpp": (project.path / "textkit.cpp").read_text()}
    project.git("restore", ".")
    head = actions.open_pull(changed)

    request = actions.comment(" /run-benchmark \u2014save new\r\n").job("accept")
    [first] = hub.replies
    assert "under way" in first
    actions.job("measure", request=request)
    assert "Slower: 1 regressed" in actions.summary
    assert {"report.html", "comparison.json"} <= {path.name for path in actions.folder.iterdir()}
    actions.job("post", 1, request=request)
    [reply] = hub.replies
    wanted = ["Slower: 1 regressed", "Job: finished", "Benchmarks: 1 finished", "xychart-beta"]
    wanted += [
        base[:10],
        f"{head[:10]} Slow it down",
        "<code>cpu/text/default</code>",
        "/build/bench",
    ]
    assert [text for text in wanted if text not in reply] == []
    assert [(one["commit"], one["state"]) for one in hub.statuses] == [
        (head, "pending"),
        (head, "failure"),
    ]


def test_typed_text_and_the_token_reach_no_shell_log_or_build(actions, project, hub):
    script = 'env >"$BUILD_LOG"; cat "$GITHUB_WORKSPACE"/.abreast/*/tree/.git/config >>"$BUILD_LOG"'
    suite = json_benchmark(build="lib", command=["./loud.sh", "${output}"])
    loud = '#!/bin/sh\necho "::error::$X"; echo "##[error]x" >&2; ./bench.sh "$1"; exit $FAIL\n'
    actions.configure(
        {"loud.sh": loud}, builds={"lib": {"shell": script}}, benchmarks={"suite": suite}
    )
    actions.open_pull()
    actions.variables |= {"GH_TOKEN": TOKEN, "HARMLESS": f"https://x:{TOKEN}@host"}
    typed = f"$(touch {project.folder}/ran); ${{HOME}}"

    actions.comment(f"/run-benchmark --env 'X={typed}' --env FAIL=1").run(status=3)
    assert f"::error::{typed}" in hub.replies[0]
    assert "Benchmarks: 1 failed" in hub.replies[0]
    assert "::error::" in actions.log
    assert obeyed(actions.log) == []
    assert not (project.folder / "ran").exists()
    assert "[core]" in (seen := project.build_log.read_text())
    assert not re.search("ghs_|Basic|GITHUB_OUTPUT", seen)


def test_a_baseline_is_saved_and_compared_with(actions, hub):
    actions.configure({"other": "a 40\nb 10\n"})
    actions.open_pull()
    actions.comment("/run-benchmark --env VALUES=other --save baseline").run()
    assert "Saved as `baseline`" in hub.replies[0]
    actions.comment("/run-benchmark --compare baseline").run()
    assert "Faster: 1 improved, 1 unchanged" in hub.replies[1]
    assert "baseline: VALUES=other; candidate: none" in hub.replies[1]
    actions.comment("/run-benchmark --compare basline").run(status=2)
    assert "Did you mean 'baseline'?" in hub.replies[2]


def test_pushes_and_nights_fill_the_historys_branch(actions, project, hub):
    github = {"commit_comments": "true", "comment": "alert"}
    first = actions.configure(history={"branch": "benchmarks"}, github=github)
    second = project.commit({"values": "a 20\nb 10\n"})
    hub.fail("POST .*/comments", 403, "Resource not accessible by integration")
    request = actions.push(first, second).job("accept")
    actions.job("measure", request=request)
    actions.job("post", 2, request=request)
    actions.job("post", request=request)
    assert [(one["thread"], "Slower" in one["body"]) for one in hub.comments] == [(second, True)]

    third = project.commit({"notes": ""})
    actions.occur("schedule", {"schedule": "17 2 * * *"}).run()
    assert "No new slowdown" in actions.summary
    assert len(hub.comments) == 1
    assert (actions.folder / "dashboard/index.html").exists()
    recorded = project.git("ls-tree", "-r", "--name-only", "benchmarks").split()
    assert sorted(name[5:45] for name in recorded) == sorted([second, third])


def test_a_history_that_would_be_lost_is_refused(actions):
    commit = actions.configure(history="kept")
    request = actions.push(commit, commit).accept()
    actions.call(workspace.fetch, request)
    with pytest.raises(InputError, match="emptied for each run"):
        actions.call(workspace.open_project, request)


@pytest.fixture
def fork(actions, project):
    """Its build looks around, and fails if it finds anything."""
    need_program("bwrap")
    home = project.folder / "home"
    home.mkdir()
    for path in (home / ".netrc", actions.runner / ".credentials"):
        path.write_text("hunter2")
    # As uv lays out its Pythons.
    (home / "pythons/real/bin").mkdir(parents=True)
    (home / "pythons/link").symlink_to("real")
    actions.variables |= {
        "PATH": f"{home}/pythons:{home}/pythons/link/bin:{os.environ['PATH']}",
        "CCACHE_REMOTE_STORAGE": "redis://hunter2",
        "HOME": str(home),
        "TRUSTED": str(project.store),
        "API_KEY": "hunter2hunter2",
    }
    files = {"build.sh": "#!/bin/sh\n", "bench.sh": BENCH.replace("$LAUNCH_LOG", "/dev/null")}
    builds = {"lib": {"shell": "./build.sh ${build}"}}
    actions.configure(files, builds=builds, benchmarks={"suite": json_benchmark(build="lib")})
    return actions.open_pull({"build.sh": CURIOUS, "values": "a 20\nb 10\n"}, fork=True)


def test_a_fork_changes_nothing_that_trusted_runs_read(actions, project, hub, fork):
    project.run("abreast", "measure", "main", "--save", "release")

    def trusted():
        files = (path for path in project.store.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files if "forks" not in path.parts}

    before = trusted()
    actions.comment("/run-benchmark --compare release --save release").run()
    assert "Slower: 1 regressed, 1 unchanged" in hub.replies[0]
    assert "Saved as `release`, for this pull request only" in hub.replies[0]
    assert trusted() == before
    assert len(list(actions.folder.glob("builds/*/*/log.txt"))) == 1
    assert not list(project.folder.rglob("planted"))
    actions.comment("/run-benchmark --compare release").run()
    assert "No change: 2 unchanged" in hub.replies[1]


def test_a_forks_jobs_are_confined_on_slurm(actions, project, hub, fork):
    with clusters.started() as cluster:
        actions.variables |= cluster.env
        # As at a real site, a job can read Slurm's settings. Only the socket is out of reach.
        settings = Path(cluster.env["SLURM_CONF"]).parent
        config = (project.path / "config/config.yaml").read_text()
        project.commit({"config/config.yaml": f"{config}github: {{readable: {settings}}}"})
        actions.label().run(profile="slurm")
        assert len(cluster.queue("%i")) == 3
    assert "Slower: 1 regressed, 1 unchanged" in hub.replies[0]
    assert not list(project.folder.rglob("planted"))
    assert not hub.labels


def test_a_fork_does_not_run_where_it_cannot_be_confined(actions, project, hub, fork):
    project.write({"tools/bwrap.sh": "#!/bin/sh\necho no namespaces >&2; exit 1\n"})
    (project.path / "tools/bwrap.sh").rename(project.path / "tools/bwrap")
    actions.variables["PATH"] = f"{project.path / 'tools'}:/usr/bin:/bin"
    actions.label().run(status=2)
    assert "needs bubblewrap, which fails: no namespaces" in hub.replies[0]
    assert not list(project.folder.rglob("planted"))
    assert json.loads((actions.folder / "outcome.json").read_text())["comparison"] is None
    assert hub.pulls[PULL]["head"]["sha"] in hub.replies[0]
