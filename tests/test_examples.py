import shutil

import pytest
from support import PLAIN_DEPENDENCIES, ROOT, need_program


@pytest.mark.parametrize(
    ("config", "tool", "slower", "faster"),
    [
        ("config/config.yaml", "cmake", "count_words", "count_lines"),
        ("examples/rust.yaml", "cargo", "power_mod", "is_prime"),
    ],
)
def test_the_bundled_examples_find_their_planted_changes(
    project, shared_crates, config, tool, slower, faster
):
    need_program(tool)
    for folder in ("config", "examples"):
        shutil.copytree(
            ROOT / folder, project.path / folder, ignore=shutil.ignore_patterns("target")
        )
    with (project.path / "examples/rust/Cargo.toml").open("a") as manifest:
        manifest.write(PLAIN_DEPENDENCIES)
    project.env |= shared_crates
    # On a busy machine, the case that did not change could use up any budget.
    project.compare("--configfile", config, "--budget=15s")
    verdicts = project.verdicts()
    assert (verdicts.pop(slower), verdicts.pop(faster)) == ("regressed", "improved")
    assert "failed" not in verdicts.values()
