"""Runs the golden cases of tests/sql."""

import golden
import pytest
from support import read, run

TABLES = [word for table in golden.TABLES for word in ("--table", f"{table.name}={table}")]
TINY = (
    "batch_rows=7,split_bytes=256,message_bytes=1KB,partition_bytes=512,"
    "store_bytes=1KB,work_bytes=8KB"
)
SETTINGS = {"alone": {}, "ranks": {"ranks": 3}, "spilling": {"ranks": 2, "tuning": TINY}}


def errors_of(result):
    return [line for line in result.stderr.decode().splitlines() if line.startswith("error:")]


def check_alone(case, out, settings):
    result = run("sql", *TABLES, "-e", case["sql"], "-o", out, **settings)
    if "error" in case:
        if result.returncode != 1 or len(errors_of(result)) != 1 or out.exists():
            return f"exit {result.returncode}, where Spark fails with {case['error']}"
        return None
    if result.returncode != 0:
        return f"exit {result.returncode}: {result.stderr.decode()[:300]}"
    return golden.check(case, read(out))


def check_together(cases, folder, settings):
    """Runs queries as one script, to start one process; a failing one is run again alone."""
    problems = {}
    while cases:
        outs = [folder / f"{len(cases)}-{number}" for number in range(len(cases))]
        script = folder / "script.sql"
        script.write_text(
            "".join(
                f"INSERT OVERWRITE DIRECTORY '{out}' USING parquet\n{case['sql']}\n;\n"
                for case, out in zip(cases, outs, strict=True)
            )
        )
        run("sql", *TABLES, "-f", script, **settings)
        done = sum(out.exists() for out in outs)
        for case, out in zip(cases[:done], outs, strict=False):
            problems[case["name"]] = golden.check(case, read(out))
        if done < len(cases):
            case = cases[done]
            # A syntax error anywhere stops the script before its first statement.
            innocent = None if done == 0 else "fails only in a script"
            problems[case["name"]] = check_alone(case, outs[done], settings) or innocent
        cases = cases[done + 1 :]
    return problems


def is_one_query(case):
    first_word = case["sql"].split()[0].upper()
    return "rows" in case and ";\n" not in case["sql"] and first_word in ("SELECT", "WITH")


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("topic", golden.TOPICS)
def test_cases(topic, setting, tmp_path):
    cases = golden.load(topic)
    settings = SETTINGS[setting]
    problems = check_together([case for case in cases if is_one_query(case)], tmp_path, settings)
    for number, case in enumerate(cases):
        # mpirun takes a second to end a failed job, so only the sample's errors are tried there.
        is_skipped = (
            "error" in case and setting != "alone" and (topic, setting) != ("sample", "ranks")
        )
        if not is_one_query(case) and not is_skipped:
            problems[case["name"]] = check_alone(case, tmp_path / f"{number}.parquet", settings)
    report = "\n".join(f"{name}: {problem}" for name, problem in problems.items() if problem)
    if report:
        pytest.fail(report, pytrace=False)
