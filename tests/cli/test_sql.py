"""`riffle sql` as a program: scripts, parameters, files, messages, limits and the shell."""

import json
import os
import pty
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import IS_SANITIZED, TINY, command, failure, parts, read, riffle, run, ulimit, write


def rows(query, *words, **options):
    return riffle("sql", "-e", query, *words, **options).splitlines()[1:]


def test_a_script_prints_each_result_and_writes_the_last():
    Path("job.sql").write_bytes(b"\xef\xbb\xbfSELECT 1 AS a;\r\n-- two;\r\n;SELECT 'x' AS `b`;\r\n")
    assert riffle("sql", "-f", "job.sql", ranks=2) == "a\n1\nb\nx\n"
    assert riffle("sql", "-f", "job.sql", "-o", "out.parquet") == "a\n1\n"
    assert read("out.parquet").to_pylist() == [{"b": "x"}]


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_script_comes_from_standard_input(ranks):
    result = subprocess.run(command("sql", ranks=ranks), input=b"SELECT 7 n", capture_output=True)
    assert (result.returncode, result.stdout) == (0, b"n\n7\n")


def test_what_is_known_at_the_start_stops_a_script_before_it_writes():
    insert = "INSERT OVERWRITE DIRECTORY 'first' SELECT 1 AS x;"
    write("taken.parquet", x=[1])
    assert "SELECT" in failure("sql", "-e", insert + "SELEKT 2")
    assert "exists" in failure("sql", "-e", insert + "SELECT 2", "-o", "taken.parquet")
    assert "no rows" in failure("sql", "-e", insert, "-o", "out", status=2)
    assert "missing.sql" in failure("sql", "-f", "missing.sql", ranks=2)


def test_parameters_are_values_and_never_code():
    write("t.parquet", zip=["00501", "501", "x"], n=[1, 2, 3])
    attack = "x'; DROP VIEW t; --"
    assert rows("SELECT :text", "--param", f"text={attack}") == [f'"{attack}"']
    for condition, value, found in [
        ("zip = :v", "501", ["2"]),
        ("zip = :v", "00501", ["1"]),
        ("n > :v", "1.5", ["2", "3"]),
        ("true LIMIT :v", "1", ["1"]),
        ("DATE '2024-01-01' + n::INT = :v", "2024-01-03", ["2"]),
    ]:
        query = f"SELECT n FROM 't.parquet' WHERE {condition}"
        assert rows(query, "--param", f"v={value}") == found
    assert ':limt has no value; did you mean "limit"' in failure(
        "sql", "-e", "SELECT :limt", "--param", "limit=1"
    )


def test_files_are_tables_in_every_spelling():
    write("data/k=1/a.parquet", x=[1, 2])
    script = """
        CREATE TEMP VIEW v USING parquet OPTIONS (path 'data');
        SELECT sum(x + k) FROM (
          SELECT * FROM 'data' UNION ALL SELECT * FROM parquet.`data` UNION ALL TABLE v
          UNION ALL SELECT * FROM T)"""
    assert rows(script, "--table", "t=data") == ["20"]


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_statement_reads_what_an_earlier_one_wrote(ranks):
    write("t/a.parquet", x=[1, 2])
    script = """
        CACHE TABLE c AS SELECT sum(x) AS total FROM t;
        INSERT OVERWRITE DIRECTORY './t/' USING parquet SELECT x * 10 AS x FROM t;
        INSERT OVERWRITE DIRECTORY USING csv OPTIONS (path 'text', sep ';') SELECT 1 a, 2 b;
        SELECT max(x), max(total) FROM t, c"""
    assert rows(script, "--table", "t=t", ranks=ranks) == ["20,30"]
    assert "a;b\n1;2\n" in [part.read_text() for part in parts("text")]


def test_a_profile_replaces_a_profile_but_no_table():
    Path("data.json").write_text('{"version": 1}\n')
    assert "table" in failure("sql", "-e", "SELECT 1", "--profile", "data.json", status=2)
    for _ in range(2):
        riffle("sql", "-e", "SELECT 1", "--profile", "profile.json")


def test_a_cache_is_computed_once_and_spills():
    script = """
        CACHE TABLE c AS SELECT id, rand() AS r FROM range(20000);
        SELECT count(*) FROM c a JOIN c b USING (id, r)"""
    assert rows(script, "--profile", "profile.json", ranks=2, tuning=TINY) == ["20000"]
    stages = json.loads(Path("profile.json").read_text())["stages"]
    kept = [stage for stage in stages if stage["name"].endswith("keep")]
    assert len(kept) == 1
    assert sum(rank["bytes_spilled"] for rank in kept[0]["ranks"]) > 0


def test_a_seed_gives_the_same_numbers_on_any_ranks():
    write("t.parquet", row_group_size=70, x=list(range(1000)))
    query = "SELECT x, rand(7) FROM 't.parquet' WHERE x % 3 = 0"
    assert rows(query) == rows(query, ranks=3, tuning=TINY)
    assert rows("SELECT rand()") != rows("SELECT rand()")


def test_order_by_has_the_stages_of_sort():
    write("t.parquet", k=[2, 1], v=[1, 2])

    def stages(*words):
        lines = riffle(*words, "--explain").splitlines()
        return [line for line in lines if line.startswith("stage")]

    wanted = stages("sort", "t.parquet", "--by", "k desc")
    assert stages("sql", "-e", "SELECT * FROM 't.parquet' ORDER BY k DESC") == wanted != []


def test_a_hint_decides_the_parts():
    riffle(
        "sql", "-e", "SELECT /*+ REPARTITION(5) */ id FROM range(200) WHERE id % 2 = 0", "-o", "o"
    )
    assert [read(part).num_rows for part in parts("o")] == [20] * 5


def test_explain_writes_nothing_and_analyze_runs():
    assert "stage 1" in riffle("sql", "--explain", "-e", "INSERT OVERWRITE DIRECTORY 'o' SELECT 1")
    assert not Path("o").exists()
    assert "1000 numbers" in riffle("sql", "-e", "EXPLAIN SELECT 1 DIV id FROM range(1000)")
    assert "zero" in failure("sql", "-e", "EXPLAIN ANALYZE SELECT 1 DIV id FROM range(1000)")
    assert "500" in riffle(
        "sql", "-e", "EXPLAIN ANALYZE SELECT id FROM range(1000) WHERE id % 2 = 0"
    )


@pytest.mark.parametrize("ranks", [None, 3])
def test_an_error_shows_the_line_a_caret_and_the_nearest_name(ranks):
    write("sales.parquet", region=["a"], amount=[1])
    Path("report.sql").write_text("SELECT 'é',\n\t'é', regoin FROM 'sales.parquet'")
    lines = run("sql", "-f", "report.sql", ranks=ranks).stderr.decode().splitlines()
    assert lines[0].startswith('error: there is no column "regoin"; did you mean "region"?')
    assert lines[1] == "  report.sql:2:7:  'é', regoin FROM 'sales.parquet'"
    assert lines[2].rstrip() == " " * lines[1].index("regoin") + "^^^^^^"


@pytest.mark.parametrize(
    "query, words",
    [
        ("SELECT * FROM ordres", 'did you mean "orders"'),
        ("SELECT uper('a')", 'did you mean "upper"'),
        ("SELECT o.y FROM orders o", 'table "o" has no column "y"'),
        ("SELECT x FORM orders", 'did you mean "FROM"'),
        ("SELECT x, FROM orders", "expected an expression"),
        ("SELECT 'abc", "never ends"),
        ("SELECT (1", "the text ends"),
        ("SELECT CAST(1 AS INTEGR)", 'did you mean "integer"'),
        ("SELECT x FROM orders a, orders b", "write a.x or b.x"),
        ("SELECT x, count(*) FROM orders", "neither in GROUP BY"),
        ("SELECT 1 FROM orders WHERE x", "needs a BOOLEAN"),
        ("SELECT `\x1b[2J\nerror: x`", "\\x1b"),
        ("WITH RECURSIVE t AS (SELECT 1) SELECT 1", "WITH RECURSIVE is not supported"),
        ("UPDATE orders SET x = 1", "UPDATE is not supported"),
        ("SET spark.sql.ansi.enabled = false", "not supported"),
        ("SET TIME ZONE 'Europe/Paris'", "not supported"),
        ("CREATE TEMP FUNCTION f(x INT) RETURN f(x)", "nested more than"),
    ],
)
def test_a_mistake_is_named(query, words):
    write("orders.parquet", x=[1])
    assert words in failure("sql", "--table", "orders=orders.parquet", "-e", query)


def chain(count, first, link, last):
    return first + "".join(link.format(i=i, next=i + 1) for i in range(count)) + last.format(count)


TOO_MUCH = {
    "parentheses": "SELECT " + "(" * 100_000 + "1" + ")" * 100_000,
    "signs": "SELECT " + "- " * 100_000 + "1",
    "nots": "SELECT " + "NOT " * 100_000 + "true",
    "sums": "SELECT " + "1 + " * 100_000 + "1",
    "casts": "SELECT 1" + "::INT" * 100_000,
    "types": "SELECT NULL::" + "ARRAY<" * 100_000,
    "subqueries": "SELECT * FROM (" * 20_000 + "SELECT 1" + ")" * 20_000,
    "joins": "SELECT 1 FROM range(1)" + ", range(1)" * 20_000,
    "excepts": "SELECT 1" + " EXCEPT SELECT 1" * 20_000,
    "betweens": "SELECT " + "(" * 60 + "true" + " BETWEEN false AND true)" * 60,
    "cube": "SELECT 1 GROUP BY CUBE (" + "1, " * 60 + "1)",
    "ctes": chain(5000, "WITH t0 AS (SELECT 1)", ", t{next} AS (TABLE t{i})", " TABLE t{}"),
    "functions": chain(
        40,
        "CREATE TEMP FUNCTION f0(x INT) RETURN x + x;",
        "CREATE TEMP FUNCTION f{next}(x INT) RETURN f{i}(f{i}(x));",
        "SELECT f{}(1)",
    ),
}

LARGE = {
    "parentheses": ("SELECT " + "(" * 150 + "7" + ")" * 150, "7"),
    "sums": ("SELECT " + "id + " * 1500 + "0 FROM range(1, 2)", "1500"),
    "ors": (
        chain(5000, "SELECT count(*) FROM range(9000) WHERE", " id = {i} OR", " false"),
        "5000",
    ),
    "list": (
        chain(50_000, "SELECT count(*) FROM range(70000) WHERE id IN (", "{i},", "0)"),
        "50000",
    ),
    "values": (
        chain(20_000, "SELECT count(col2) FROM VALUES ", "({i}, 'a'),", "(0, NULL)"),
        "20000",
    ),
    "unions": (chain(1000, "SELECT count(*) FROM (", "SELECT {i} UNION ALL ", "SELECT 0)"), "1001"),
    "aliases": (
        chain(60, "SELECT a60 FROM (SELECT id a0", ", a{i} + a{i} a{next}", " FROM range(1, 2))"),
        str(2**60),
    ),
    "ctes": (
        chain(
            30,
            "WITH t0 AS (SELECT 1L x)",
            ", t{next} AS (SELECT a.x + b.x x FROM t{i} a, t{i} b)",
            " TABLE t{}",
        ),
        str(2**30),
    ),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_a_query_past_a_limit_is_refused(name):
    Path("q.sql").write_text(TOO_MUCH[name])
    assert "more than" in failure("sql", "-f", "q.sql")


@pytest.mark.parametrize("name", LARGE)
def test_a_large_query_within_the_limits_runs(name):
    query, wanted = LARGE[name]
    Path("q.sql").write_text(query)
    larger_stack = ulimit("-s 65536") if IS_SANITIZED else ()
    assert riffle("sql", "-f", "q.sql", wrapper=larger_stack).splitlines()[-1] == wanted


class Terminal:
    """The shell, on a pseudo-terminal that is its controlling one."""

    def __init__(self, ranks):
        self.pid, self.screen = pty.fork()
        if self.pid == 0:
            words = command("sql", ranks=ranks)
            os.execve(words[0], words, {**os.environ, "HOME": os.getcwd(), "TERM": "xterm"})

    def type(self, keys, *expected):
        os.write(self.screen, keys.encode())
        shown = b""
        deadline = time.monotonic() + 60
        for text in expected:
            while text.encode() not in shown:
                assert time.monotonic() < deadline, shown
                if select.select([self.screen], [], [], 1)[0]:
                    shown += os.read(self.screen, 4096)
            shown = shown.split(text.encode(), 1)[1]


@pytest.mark.parametrize("ranks", [None, 2])
def test_the_shell_edits_remembers_and_outlives_errors(ranks):
    terminal = Terminal(ranks)
    try:
        terminal.type("", "riffle> ")
        terminal.type("CREATE TEMP VIEW v AS\r", "-> ")
        terminal.type("SELECT id FROM range(1000);\r", "riffle> ")
        terminal.type("SELECT 1 DIV (id - 900) FROM v;\r", "error:")
        terminal.type("SELECT sum(id) FROM v;\r", "499500", "riffle> ")
        terminal.type("\x1b[A\x1b[D WHERE id < 100\r", "4950\r", "riffle> ")
        terminal.type("SELECT 'abandoned\x03", "riffle> ")
        terminal.type("SELECT upper('é');\r", "É", "riffle> ")
        terminal.type("\x04")
    except BaseException:
        os.kill(terminal.pid, signal.SIGTERM)
        raise
    finally:
        status = os.waitpid(terminal.pid, 0)[1]
    assert status == 0
    assert "100" in Path(".riffle_history").read_text()
