"""Compares random queries with DuckDB.

RIFFLE_RANDOM_QUERIES=2000 runs more in each setting, and RIFFLE_RANDOM_SEED=7 others. DuckDB
is itself wrong now and then, on counts in nested correlated subqueries.
"""

import os
from collections import Counter
from pathlib import Path

import duckdb
import pytest
from random_queries import TABLE_ROWS, Generator, make_table
from support import read, run, write
from test_sql_cases import SETTINGS, errors_of

QUERIES = int(os.environ.get("RIFFLE_RANDOM_QUERIES", "60"))
SEED = os.environ.get("RIFFLE_RANDOM_SEED", "0")
MAX_ROWS = 3000


def connect():
    peer = duckdb.connect(config={"threads": 1})
    for name in TABLE_ROWS:
        peer.execute(f"CREATE TABLE {name} AS FROM '{name}.parquet'")
    return peer


def make_cases(seed):
    """Writes the tables, and gives (query, DuckDB's rows) for the queries that DuckDB can run."""
    for name in TABLE_ROWS:
        write(f"{name}.parquet", make_table(name, seed), row_group_size=7)
    peer = connect()
    cases = []
    for number in range(QUERIES):
        ours, theirs = (Generator(f"{seed} {number}", flag).statement() for flag in (False, True))
        try:
            rows = peer.execute(theirs).fetchmany(MAX_ROWS)
        except (duckdb.NotImplementedException, duckdb.BinderException):
            continue
        except duckdb.InternalException:
            peer = connect()
            continue
        if len(rows) < MAX_ROWS:
            cases.append((ours, Counter(rows)))
    return cases


def compare(cases, settings):
    """Runs the queries as one script, and again from after any that fails."""
    tables = [word for name in TABLE_ROWS for word in ("--table", f"{name}={name}.parquet")]
    problems = []
    done = 0
    while done < len(cases):
        Path("script.sql").write_text(
            "".join(
                f"INSERT OVERWRITE DIRECTORY 'out/{number}' USING parquet {query};\n"
                for number, (query, _) in enumerate(cases)
                if number >= done
            )
        )
        result = run("sql", *tables, "-f", "script.sql", **settings)
        while Path(f"out/{done}").exists():
            query, expected = cases[done]
            rows = Counter(tuple(row.values()) for row in read(f"out/{done}").to_pylist())
            if rows != expected:
                extra, missing = list(rows - expected)[:3], list(expected - rows)[:3]
                problems.append(f"{query}\n  extra: {extra}, missing: {missing}")
            done += 1
        if done < len(cases):
            problems.append(f"{cases[done][0]}\n  exit {result.returncode}: {errors_of(result)}")
            done += 1
    return problems


@pytest.mark.parametrize("setting", SETTINGS)
def test_random_queries(setting):
    cases = make_cases(f"{SEED} {setting}")
    assert len(cases) > QUERIES * 0.7
    problems = compare(cases, SETTINGS[setting])
    if problems:
        shortest = "\n".join(sorted(problems, key=len)[:10])
        pytest.fail(f"{len(problems)} of {len(cases)} differ:\n{shortest}", pytrace=False)
