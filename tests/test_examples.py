import shutil

import pytest
from support import ROOT, need_program


@pytest.mark.parametrize(
    ("config", "tool", "slower", "faster"),
    [
        ("config/config.yaml", "cmake", "count_words", "count_lines"),
        ("examples/rust.yaml", "cargo", "power_mod", "is_prime"),
    ],
)
def test_the_bundled_examples_find_their_planted_changes(project, config, tool, slower, faster):
    need_program(tool)
    for folder in ("config", "examples"):
        shutil.copytree(
            ROOT / folder, project.path / folder, ignore=shutil.ignore_patterns("target")
        )
    project.compare("--configfile", config)
    verdicts = project.verdicts()
    assert (verdicts.pop(slower), verdicts.pop(faster)) == ("regressed", "improved")
    assert "failed" not in verdicts.values()
