from abreast.harnesses.format import formats_in

NEW = """from abreast.harnesses.criterion import Criterion
from abreast.harnesses.harness import Harness

class Unfinished(Harness): ...
class Early(Criterion):
    name, rank = "z", 1
class Late(Harness):
    name = "a"
    def readings(self, content): return []
"""


def test_one_file_adds_a_harness_and_its_rank_places_it(tmp_path, monkeypatch):
    (tmp_path / "more_harnesses").mkdir()
    (tmp_path / "more_harnesses/new.py").write_text(NEW)
    monkeypatch.syspath_prepend(tmp_path)
    assert [one.name for one in formats_in("more_harnesses")] == ["z", "a"]
