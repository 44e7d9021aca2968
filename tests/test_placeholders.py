import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abreast.errors import InputError
from abreast.settings.placeholders import Scope

SCOPE = Scope({"build": "/a b"}, {"HOME": "/home/x"})


def test_names_environment_dollars_and_bare_braces():
    assert SCOPE.text("${build} ${HOME} $${x} $5 T{ct}=I32") == "/a b /home/x ${x} $5 T{ct}=I32"


def test_a_plain_command_needs_no_shell():
    command = SCOPE.command("${build}/x -a 'T{ct}=I32' N[pow2]=[1,2]")
    assert command.argv(["y"]) == ["/a b/x", "-a", "T{ct}=I32", "N[pow2]=[1,2]", "y"]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("${biuld}", "Did you mean 'build'"),
        ("${UNSET}", r"write \$\$\{UNSET\}"),
        ("${output}", "only in benchmarks"),
        ("${build", "not closed"),
    ],
)
def test_bad_placeholders(template, expected):
    with pytest.raises(InputError, match=expected):
        SCOPE.text(template)


@settings(max_examples=60)
@given(
    st.text("ab '\"\\$`;&|*{,}()#!~\n", max_size=10).filter(lambda text: text[-1:] != "\n"),
    st.sampled_from(["${v}", '"${v}"', "'${v}'", '"$(printf %s. ${v} | head -c -1)"']),
    st.sampled_from(["", "true && ", "# don't\n", 'true "it\'s" \\" ; ']),
)
def test_a_value_stays_one_word_whatever_it_holds(value, word, before):
    argv = Scope({"v": value}, {}).command(f"{before}printf [%s] {word}").argv(["{x,y} z"])
    assert subprocess.check_output(argv, text=True) == f"[{value}][{{x,y}} z]"
