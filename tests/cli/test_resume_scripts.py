"""A SQL script that is killed does each of its statements once."""

import shutil
import signal
import subprocess
from pathlib import Path

import duckdb
import pytest
from faults import (
    fault,
    has_fired,
    ids,
    kill_at,
    restored,
    resumable,
    start,
    succeed,
    write_inputs,
)
from support import command, read, write

# The first statement's input is overwritten by the second, whose own input that is.
SCRIPT = """
INSERT OVERWRITE DIRECTORY 'copy' USING parquet SELECT id FROM parquet.`t` ORDER BY id;
INSERT OVERWRITE DIRECTORY 't' USING parquet SELECT id + 10 AS id, 'x' AS more FROM parquet.`t`;
SELECT sum(id) AS total FROM parquet.`t`;
SELECT id FROM parquet.`t` UNION ALL SELECT id FROM parquet.`copy` ORDER BY id
"""


def test_a_script_killed_at_any_step_repeats_nothing():
    words = ["sql", "-e", SCRIPT, "-o", "out", "--mode", "append"]
    for step in range(1, 200):
        for folder in ["t", "copy", "out"]:
            shutil.rmtree(folder, ignore_errors=True)
        write("t/part-00000.parquet", id=[2, 1])
        first = resumable(*words, env=fault("*", step))
        if not has_fired():
            break
        second = resumable(*words)
        assert second.returncode == 0, (step, second.stderr)
        assert (ids("copy"), ids("t"), ids()) == ([1, 2], [12, 11], [1, 2, 11, 12]), step
        # Only a run that was killed in the very act of printing may print again.
        was_printing = first.stdout and b"already printed" not in second.stderr
        assert (b"" if was_printing else first.stdout) + second.stdout == b"total\n23\n", step
        assert not list(Path().glob(".riffle-*")) and not Path("ck").exists(), step
    assert step > 40


def test_the_time_and_the_seed_outlive_a_restart():
    query = "SELECT id, rand() AS r, CAST(current_timestamp() AS STRING) AS now FROM range(100)"
    script = f"INSERT OVERWRITE DIRECTORY 'first' USING parquet {query}; {query} ORDER BY r"
    words = ["sql", "-e", script, "-o", "out"]
    kill_at("stage-committed", *words, ranks=2)
    assert "already written" in succeed(*words, ranks=3)
    assert restored() == [True, False]
    assert set(read("out")["now"].to_pylist()) == set(read("first")["now"].to_pylist())


def test_an_edited_script_starts_again():
    script = "INSERT OVERWRITE DIRECTORY 'a' USING parquet SELECT {} AS id; SELECT 0 AS id"
    Path("q.sql").write_text(script.format(1))
    kill_at("statement-done", "sql", "-f", "q.sql")
    Path("q.sql").write_text(script.format(2))
    assert "another plan" in succeed("sql", "-f", "q.sql")
    assert ids("a") == [2]


QUERY = """
WITH sites AS (SELECT site, k, count(*) AS n, max(note) AS note FROM facts GROUP BY site, k),
     ranked AS (SELECT *, row_number() OVER (PARTITION BY k ORDER BY note) AS place FROM sites)
SELECT r.k, r.note, r.n, r.place, t.total, shade
FROM ranked r JOIN (SELECT k, sum(n) AS total FROM sites GROUP BY k) t ON r.k = t.k
     LEFT JOIN keys ON keys.k = r.k
ORDER BY r.k, r.note, shade
"""
TABLES = ["--table", "facts=facts.parquet", "--table", "keys=keys.parquet"]


def assert_query_result():
    database = duckdb.connect()
    for name in ["facts", "keys"]:
        database.register(name, read(f"{name}.parquet"))
    rows = [tuple(row.values()) for row in read("out").to_pylist()]
    assert rows == database.sql(QUERY).fetchall()


@pytest.mark.parametrize("stages", [1, 2, 3])
def test_aggregates_windows_and_shared_subplans_resume_on_other_ranks(stages):
    write_inputs()
    words = ["sql", "-e", QUERY, *TABLES, "-o", "out"]
    kill_at("stage-committed", *words, count=stages, ranks=2)
    succeed(*words, ranks=3)
    assert any(restored())
    assert_query_result()


def test_a_query_of_many_stages_gets_done_in_short_runs():
    write_inputs()
    statuses = []
    while len(statuses) < 100 and set(statuses) <= {75}:
        env = fault("*", 25, signal.SIGUSR1)
        result = resumable("sql", "-e", QUERY, *TABLES, "-o", "out", "--threads", 2, env=env)
        statuses.append(result.returncode)
    assert statuses[-1] == 0 and len(statuses) > 3, result.stderr
    assert_query_result()


def test_a_supervised_job_reads_standard_input_again_after_a_restart():
    Path("rows.csv").write_text("id\n" + "".join(f"{id}\n" for id in reversed(range(5000))))
    words = ["sort", "-", "--by", "id", "-o", "out", "--profile", "profile.json"]
    with open("rows.csv") as rows:
        job = start("run", "-n", 2, "--", *words, env=fault("split-written"), stdin=rows)
    assert job.wait(120) == 0 and has_fired(), job.stderr.read()
    assert ids() == list(range(5000)) and restored() == [True, False]
    script = subprocess.run(
        command("run", "-n", 2, "--", "sql"), input=b'SELECT "a" AS x', capture_output=True
    )
    assert script.stdout == b"x\na\n"


def test_a_wider_schema_survives_a_restart():
    rows = [f"{id},{id}" for id in range(200_000)]
    rows[150_000] = "150000,text"
    Path("rows.csv").write_text("\n".join(["id,value", *rows, ""]))
    words = ["sort", "rows.csv", "--by", "id desc", "-o", "out"]
    kill_at("split-written", *words, ranks=2)
    succeed(*words, ranks=3)
    assert read("out")["value"][49_999].as_py() == "text" and read("out").num_rows == 200_000


def test_bad_records_are_saved_once_across_a_restart():
    lines = [f"{i},x,extra" if i % 1000 == 0 else f"{i},x" for i in range(1, 3001)]
    Path("in.csv").write_text("id,v\n" + "\n".join(lines) + "\n")
    words = ["sort", "in.csv", "--by", "id", "--option", "badRecordsPath=bad", "-o", "out"]
    kill_at("stage-committed", *words, ranks=2)
    succeed(*words, ranks=3)
    assert restored() == [True, False]
    assert ids() == [i for i in range(1, 3001) if i % 1000]
    saved = "".join(path.read_text() for path in Path("bad").iterdir()).splitlines()
    assert [line.split("\t")[-1] for line in saved] == [f"{i}000,x,extra" for i in (1, 2, 3)]
