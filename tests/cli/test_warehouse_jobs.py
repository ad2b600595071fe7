"""Jobs that share a warehouse, are killed, or resume."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from faults import (
    fault,
    has_fired,
    resumable,
    start,
    victim,
    wait_for_freeze,
    without_rename_flags,
)
from support import run
from warehouses import entries, sql, words


@pytest.fixture(params=["local", "shared"])
def file_system(request):
    """A shared one has neither locks nor renames that exchange."""
    return without_rename_flags(locks=False) if request.param == "shared" else {}


def at_once(scripts, env):
    jobs = [start(*words(script), env=env) for script in scripts]
    return [(job.communicate()[1], job.returncode) for job in jobs]


def frozen(script, point="output-written", env=None):
    job = start(*words(script), env=fault(point, number=signal.SIGSTOP) | (env or {}))
    wait_for_freeze()
    return job


def thawed(job):
    os.kill(victim()[1], signal.SIGCONT)
    return job.communicate()[1]


def test_jobs_at_once_lose_nothing(file_system):
    script = """CREATE TABLE IF NOT EXISTS log (job INT, p INT) PARTITIONED BY (p);
        INSERT INTO log VALUES ({0}, 0); CREATE TABLE t{0} AS SELECT {0} AS job;
        INSERT INTO log VALUES (-1, 1); CREATE VIEW v{0} AS TABLE t{0};
        INSERT INTO log VALUES ({0}, {0})"""
    assert at_once(map(script.format, range(8)), file_system) == [("", 0)] * 8
    expected = [(job, p) for job in range(8) for p in (0, job)] + [(-1, 1)] * 8
    assert sorted(sql("TABLE log")) == sorted(expected)
    assert sql(";".join(f"TABLE v{job}" for job in range(8))) == [(job,) for job in range(8)]
    assert entries() == ["_catalog.json", "log", *(f"t{job}" for job in range(8))]


def test_one_of_many_creates_of_a_name_wins(file_system):
    results = at_once([f"CREATE TABLE t AS SELECT {j} AS c{j}" for j in range(6)], file_system)
    [winner] = [job for job, (_, status) in enumerate(results) if status == 0]
    assert sum("already exists" in error for error, _ in results) == 5
    assert sql(f"SELECT c{winner} FROM t") == [(winner,)]


def test_a_reader_sees_whole_inserts():
    insert = "INSERT INTO t SELECT id, id FROM range(20);"
    sql("CREATE TABLE t (a INT, p INT) PARTITIONED BY (p)")
    writer = start(*words(insert * 15))
    counts = [count for (count,) in sql("SELECT count(*) FROM t;" * 40)]
    assert writer.wait() == 0
    assert counts == sorted(counts) and all(count % 20 == 0 for count in counts)


@pytest.mark.parametrize(
    "other, rows",
    [
        ("DROP TABLE t", None),
        ("DROP TABLE t; CREATE TABLE t AS SELECT 'x' AS a", [("x",)]),
        ("CREATE OR REPLACE TABLE t AS SELECT 'x' AS a", [("x",)]),
    ],
)
def test_an_insert_fails_if_its_table_goes(other, rows):
    sql("CREATE TABLE t AS SELECT 1 AS a")
    job = frozen("INSERT INTO t VALUES (2)")
    sql(other)
    assert "nothing was inserted" in thawed(job) and job.returncode == 1
    assert (sql("TABLE t") if sql("SHOW TABLES") else None) == rows
    assert entries() == ["_catalog.json", *["t"] * bool(rows)]


@pytest.mark.parametrize("verb", ["INSERT OVERWRITE t", "CREATE OR REPLACE TABLE t AS"])
def test_rewriting_a_table_does_not_undo_an_insert(verb):
    sql("CREATE TABLE t AS SELECT 1 AS a")
    job = frozen(f"{verb} SELECT a * 10 AS a FROM t")
    sql("INSERT INTO t VALUES (2)")
    assert "run the statement again" in thawed(job)
    assert sql("TABLE t") == [(1,), (2,)]


def test_a_job_waits_for_the_lock_of_another_host():
    sql("CREATE TABLE t (a INT)")
    Path("wh/_catalog.lock").mkdir()
    holder = Path("wh/_catalog.lock/0123456789abcdef-999999999-0")
    holder.touch()
    job = start(*words("INSERT INTO t VALUES (1)"))
    assert sql("TABLE t; TABLE t") == [] and job.poll() is None
    holder.unlink()
    assert job.wait() == 0 and sql("TABLE t") == [(1,)]


def test_a_job_whose_lock_was_taken_stops():
    job = frozen("CREATE VIEW v AS SELECT 1", "catalog-drafted")
    shutil.rmtree("wh/_catalog.lock")
    sql("CREATE VIEW w AS SELECT 2")
    assert "another job took the lock" in thawed(job)
    assert sql("SHOW TABLES") == [("default", "w", False)]


def state():
    return {row[1]: sql(f"TABLE {row[1]}") for row in sql("SHOW TABLES")}


@pytest.mark.parametrize(
    "script, after",
    [
        ("INSERT INTO t VALUES (2)", {"t": [(1,), (2,)]}),
        ("CREATE OR REPLACE TABLE t AS SELECT 'x' AS b, a FROM t", {"t": [("x", 1)]}),
        ("CREATE TABLE u AS TABLE t", {"t": [(1,)], "u": [(1,)]}),
        ("ALTER TABLE t RENAME TO u", {"u": [(1,)]}),
        ("DROP TABLE t", {}),
    ],
)
def test_a_killed_job_leaves_the_warehouse_whole(file_system, script, after):
    sql("CREATE TABLE t AS SELECT 1 AS a", warehouse="model")
    seen = []
    for step in range(1, 50):
        shutil.rmtree("wh", ignore_errors=True)
        shutil.copytree("model", "wh")
        run(*words(script), env=fault("*", step) | file_system)
        if not has_fired():
            break
        seen.append(state())
        assert seen[-1] in ({"t": [(1,)]}, after), step
        # Neither the lock nor a folder is in the way.
        again = "CREATE OR REPLACE TABLE {0} AS SELECT 5; DROP TABLE {0};"
        sql(again.format("t") + again.format("u"))
        assert [name for name in entries() if not name.startswith(".riffle-")] == ["_catalog.json"]
    assert seen[0] != after == seen[-1]


def test_a_resumed_script_does_each_statement_once():
    script = """CREATE TABLE t AS SELECT 1 AS a; CREATE TABLE staged (a INT);
        INSERT INTO staged VALUES (2); CREATE TEMP VIEW v AS TABLE staged; CACHE TABLE v;
        INSERT INTO t TABLE v; DROP TABLE staged; ALTER TABLE t ADD COLUMN b INT;
        CREATE OR REPLACE TABLE t AS SELECT a * 10 AS a, b FROM t; ALTER TABLE t RENAME TO u"""
    for step in range(1, 400):
        shutil.rmtree("wh", ignore_errors=True)
        resumable(*words(script), env=fault("*", step))
        if not has_fired():
            break
        second = resumable(*words(script))
        assert second.returncode == 0, (step, second.stderr)
        assert sql("SELECT * FROM u ORDER BY a") == [(10, None), (20, None)], step
        assert entries() == ["_catalog.json", "u"], step
    assert step > 60
