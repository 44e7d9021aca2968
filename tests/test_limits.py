"""The limits of docs/config.md, under a cap on memory and CPU time."""

import json
import resource
import subprocess
import sys

from support import json_benchmark

SUITE = "benchmarks:\n  s:\n    harness: json\n    command: 'true'\n"
READER = """
import json, sys
from pathlib import Path
from abreast.config.loading import load
from abreast.settings.placeholders import Scope
from abreast.errors import InputError
from abreast.planning.matrix import all_subjects

def outcome(name):
    try:
        subjects = all_subjects(load([Path(name)]))
        Scope({}, {}).with_variables(subjects[0].settings.env)
    except InputError as error:
        return str(error)
    return f"{len(subjects):,} results"

print(json.dumps([outcome(name) for name in sys.argv[1:]]))
"""


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30, 3 * 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def lines(template, count):
    return "".join(template.format(n=n, next=n + 1) + "\n" for n in range(count))


def chain(length):
    builds = lines("  b{next}: {{shell: make, needs: b{n}}}", length - 1)
    return f"{SUITE}builds:\n  b0: {{shell: make}}\n{builds}"


def variants(axes, values):
    axis = ", ".join(f"v{n}: " for n in range(values))
    return SUITE + "    variants:\n" + lines("      x{n}: {{" + axis + "}}", axes)


def outcomes(folder, texts):
    """In one process, since starting it takes longer than most of them."""
    files = [folder / f"{number}.yaml" for number in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text)
    argv = [sys.executable, "-c", READER, *files]
    return json.loads(subprocess.check_output(argv, preexec_fn=cap))


def test_a_config_past_a_limit_is_refused_in_a_short_message(tmp_path):
    matrix = SUITE + "platforms:\n  p:\n    matrix:\n"
    growing = lines("      A{next}: '" + "${{A{n}}}" * 10 + "'", 12)
    cases = [
        ("#" * 1_000_001, "at most 1,000,000 bytes"),
        ("a: " + "[" * 900_000, "20 levels deep"),
        ("a: &a [*a]", "20 levels deep"),
        ("a: [" + "a," * 490_000 + "]", "100,000 values"),
        ("a0: &a0 x\n" + lines("a{next}: &a{next} [" + "*a{n}," * 10 + "]", 12), "100,000 values"),
        (f"{SUITE}    args: [&a {'x' * 200_000}, {'*a,' * 10_000}]", "10,000,000 characters"),
        (f"{SUITE}    env:\n      A0: x\n{growing}", "131,072 characters"),
        (variants(40, 2), "10,000 results"),
        (variants(51, 1), "more than 50 entries"),
        (matrix + lines("      x{n}: [a, b]", 40), "10,000 results"),
        (chain(51), "more than 50 builds"),
        (f"{SUITE}budget: {'1' * 100_000}", "not a duration"),
    ]
    messages = outcomes(tmp_path, [text for text, _ in cases])
    for (_, expected), message in zip(cases, messages, strict=True):
        assert expected in message
        assert len(message) < 1000


def test_a_config_at_a_limit_is_read(tmp_path):
    texts = [SUITE.ljust(1_000_000, "#"), variants(4, 10), variants(50, 1), chain(50)]
    assert outcomes(tmp_path, texts) == ["1 results", "10,000 results", "1 results", "1 results"]


def test_a_benchmark_with_too_much_output_fails_alone(project):
    project.two_commits()
    project.configure(
        benchmarks={  # Sparse files, which cost the test no time.
            "writes": json_benchmark(command="truncate -s 4G ${output}"),
            "goes-on": json_benchmark(command="truncate -s 4G ${output}; sleep 60"),
            "prints": json_benchmark(command="truncate -s 4G /proc/$$$$/fd/1; sleep 60"),
            "suite": json_benchmark(),
        }
    )
    with project.start("abreast", "compare", preexec_fn=cap) as process:
        printed, _ = process.communicate()
    assert process.returncode == 3
    assert "larger than 128 MiB" in printed
    assert "wrote more than 256 MiB" in printed
    assert "printed more than 256 MiB" in printed
    assert project.verdicts("benchmark", "case")["suite/a"] == "regressed"
