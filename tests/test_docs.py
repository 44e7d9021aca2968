import re

import pytest
from support import ROOT

from abreast.config.loading import load
from abreast.planning import matrix

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CONFIGS = [
    pytest.param(block, id=page.name)
    for page in PAGES
    for block in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
    if "benchmarks:" in block
]


@pytest.mark.parametrize("text", CONFIGS)
def test_the_configs_in_the_manual_are_valid(tmp_path, text):
    (tmp_path / "c.yaml").write_text(text)
    assert matrix.all_subjects(load([tmp_path / "c.yaml"]))
