"""Runs SQL against the warehouse `wh`."""

import json
from pathlib import Path

from support import riffle, run


def words(script, warehouse="wh"):
    return ["sql", "--warehouse", warehouse, "--quiet", "--format", "jsonl", "-e", script]


def sql(script, *more, warehouse="wh", **options):
    """The rows of all the script's queries, as tuples."""
    lines = riffle(*words(script, warehouse), *more, **options).splitlines()
    return [tuple(json.loads(line).values()) for line in lines]


def refusal(script, *more, **options):
    """Returns the one error message, and insists that the warehouse is as it was."""
    before = contents()
    result = run(*words(script), *more, **options)
    errors = [line for line in result.stderr.decode().splitlines() if line.startswith("error:")]
    assert (result.returncode, len(errors)) == (1, 1), result.stderr.decode()
    assert contents() == before
    return errors[0]


def contents():
    return {path: path.read_bytes() for path in Path("wh").rglob("*") if path.is_file()}


def entries():
    return sorted(path.name for path in Path("wh").iterdir())
