"""What `cmake --install` leaves works from another folder, without the build."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import IS_SANITIZED, failure, riffle

BUILD = Path(os.environ["RIFFLE"]).parents[1]
SOURCE = Path(__file__).parents[2]


def output(*words, **options):
    return subprocess.check_output([*map(str, words)], text=True, **options)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    first = tmp_path_factory.mktemp("install") / "first"
    output("cmake", "--install", BUILD, "--prefix", first)
    return first.rename(first.with_name("moved here"))


def verbs():
    return re.findall(r"^  (\w+)  +[A-Z]", riffle("--help"), re.MULTILINE)


def options_of(verb):
    return set(re.findall(r"^  (?:-\w \[ )?(--[\w-]+)", riffle(verb, "--help"), re.MULTILINE))


def completions(prefix, *words):
    script = (
        'source "$1"; shift; COMP_WORDS=(riffle "$@"); COMP_CWORD=$#; _riffle;'
        'printf "%s\\n" "${COMPREPLY[@]}"'
    )
    file = prefix / "share/bash-completion/completions/riffle"
    return output("bash", "-c", script, "-", file, *words).split()


def test_the_program_the_recipe_and_the_project_agree_on_the_version(prefix):
    version = re.search(r"project\(riffle VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[
        1
    ]
    assert output(prefix / "bin/riffle", "--version") == f"riffle {version}\n"
    assert f"version: {version}\n" in (SOURCE / "packaging/conda/recipe.yaml").read_text()


def test_the_man_page_and_completion_have_every_verb_and_option(prefix):
    page = (prefix / "share/man/man1/riffle.1").read_text().replace("\\-", "-")
    assert {"sort", "sql", "run"} < set(verbs()) < set(completions(prefix, ""))
    for verb in verbs():
        options = options_of(verb)
        assert f"\n.SS {verb}\n" in page and "--help" in options
        assert options <= set(re.findall(r"\\&(--[\w-]+)", page))
        assert options == set(completions(prefix, verb, "--"))


@pytest.mark.parametrize(
    "words, expected",
    [
        (["repa"], ["repartition"]),
        (["join", "a", "b", "--how", "l"], ["left"]),
        (["sort", "--mode", "=", "ap"], ["append"]),
        (["run", "-n", "2", "--", "spl"], ["split"]),
        (["submit", "--", "sort", "--b"], ["--by"]),
        (["sort", "even"], []),
    ],
)
def test_completion(prefix, words, expected):
    assert completions(prefix, *words) == expected


@pytest.mark.parametrize(
    "variables", [{"OMPI_COMM_WORLD_SIZE": "4"}, {"PMI_SIZE": "4", "MPI_LOCALNRANKS": "4"}]
)
def test_processes_of_another_mpis_launcher_are_refused(variables):
    message = failure("gen", "users", "--rows", 5, "-o", "out", status=2, env=variables)
    assert "one of 4 processes that MPI has not connected" in message


@pytest.mark.skipif(IS_SANITIZED, reason="the program would need the sanitizer")
def test_a_program_finds_the_library_and_sorts_under_mpirun(prefix):
    bare = {name: value for name, value in os.environ.items() if name != "CMAKE_PREFIX_PATH"}
    output(
        "cmake",
        "-S",
        SOURCE / "tests/install",
        "-B.",
        "-GNinja",
        f"-Driffle_ROOT={prefix}",
        env=bare,
    )
    output("cmake", "--build", ".")
    Path("in.csv").write_text("key\n3\n1\n2\n")
    output(os.environ["MPIRUN"], "-n", 2, "./sort_file", "in.csv", "key", "out.csv")
    assert Path("out.csv").read_text() == "key\n1\n2\n3\n"
