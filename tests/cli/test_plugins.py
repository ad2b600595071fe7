"""User functions from --plugin: the example, and tests/plugins/probes.cc."""

import datetime as dt
import itertools
import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pyarrow as pa
import pytest
from support import (
    RANKS,
    TINY,
    counters,
    failure,
    measures_memory,
    read,
    resident_megabytes,
    riffle,
    run,
    write,
)

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["RIFFLE"]).parents[1]
PROBES = BUILD / "tests" / "libprobes.so"
EXAMPLE = BUILD / "tests" / "libexample_plugin.so"


def sql(text, plugin=PROBES):
    return ["sql", "--plugin", plugin, "--table", "t=t.parquet", "-e", text]


def table_of(text, *words, plugin=PROBES, **options):
    riffle(*sql(text, plugin), "-o", "out.parquet", "--mode", "overwrite", *words, **options)
    return read("out.parquet")


def rows(text, *words, **options):
    columns = table_of(text, *words, **options).columns
    return list(zip(*(column.to_pylist() for column in columns), strict=True))


def compile_plugin(name, source):
    """Returns the compiler's complaints."""
    Path("plugin.cc").write_text(source)
    words = [os.environ.get("CXX", "g++"), "-std=c++20", "-shared", "-fPIC", "-I", ROOT / "include"]
    return subprocess.run([*words, "plugin.cc", "-o", name], capture_output=True, text=True).stderr


def events(count, groups, seed=1):
    pick = random.Random(seed)
    table = {
        "id": list(range(count)),
        "k": [pick.randrange(groups) for _ in range(count)],
        "x": [None if pick.random() < 0.2 else pick.randrange(-5, 6) for _ in range(count)],
        "s": [pick.choice([None, "", "a", "bb", "é\0", "c" * 40]) for _ in range(count)],
    }
    write("t.parquet", row_group_size=200, **table)
    return list(zip(*table.values(), strict=True))


def test_the_example():
    write(
        "t.parquet",
        bases=["GATC", "", "GATC", None],
        v=pa.array([[3, 4, 12]] * 4, pa.list_(pa.float32(), 3)),
        x=[1, 100, 10, None],
    )
    found = rows("SELECT gc_content(bases), speed(v), decibels(x) FROM t", plugin=EXAMPLE)
    assert found == [(0.5, 13, 0), (None, 13, 20), (0.5, 13, 10), (None, 13, None)]
    found = rows("SELECT geometric_mean(x), repeated(bases) FROM t", plugin=EXAMPLE, ranks=2)
    assert found == [(pytest.approx(10), ["GATC"])]


def test_values_of_every_type_pass_through():
    moment = dt.datetime(1969, 12, 31, 23, 59, 59, 999999)
    columns = {
        "bool": pa.array([True, False, None]),
        "int8": pa.array([-128, 127, None], pa.int8()),
        "int16": pa.array([-(2**15), 1, None], pa.int16()),
        "int32": pa.array([-(2**31), 1, None], pa.int32()),
        "int64": pa.array([-(2**63), 2**63 - 1, None]),
        "uint8": pa.array([0, 255, None], pa.uint8()),
        "uint64": pa.array([0, 2**64 - 1, None], pa.uint64()),
        "float": pa.array([0.5, float("inf"), None], pa.float32()),
        "double": pa.array([1e-300, -1.0, None]),
        "string": pa.array(["", "é\0" * 5000, None]),
        "view": pa.array(["", "b", None]),
        "binary": pa.array([b"", b"\0\xff", None]),
        "date": pa.array([dt.date(1, 1, 1), dt.date(2024, 2, 29), None]),
        "timestamp": pa.array([moment, dt.datetime(2200, 1, 1), None], pa.timestamp("us", "UTC")),
        "local": pa.array([moment, dt.datetime(9999, 1, 1), None]),
        "duration": pa.array([dt.timedelta(-3), dt.timedelta(0, 0, 1), None]),
        "texts": pa.array([["a", None, "\0"], [], None]),
        "nested": pa.array([[[1, 2], None, []], [], None]),
        "flags": pa.array([[True, False], [], None]),
        "vector": pa.array([[1.0, 2.0, 3.0], [0.0, 0.0, -1.0], None]),
    }
    write("t.parquet", **columns)
    echoed = table_of(f"SELECT {', '.join(f'echo_{c}(`{c}`) AS `{c}`' for c in columns)} FROM t")
    for name, column in columns.items():
        assert echoed[name].type == column.type
        assert echoed[name].to_pylist() == column.to_pylist()


def test_constants_casts_and_lambdas():
    write("t.parquet", x=[1, 2])
    found = rows("""
        SELECT answer(), TWICE('21'), twice(NULL), or_else(NULL, x), or_else(x, NULL),
               tail_of('abc', x), total(array(1.5, x)), total(array()), week_later('2024-02-25'),
               transform(array(1, 2), e -> twice(e + x)), echo_uint8(x), echo_texts(array('a')),
               cast(whole_seconds(TIMESTAMP '1969-12-31 23:59:58.5') AS STRING)
        FROM t WHERE x IN (VALUES (halve(4)), (halve(3)))""")
    day, second = dt.date(2024, 3, 3), "1969-12-31 23:59:58"
    assert found == [(42, 42, None, 2, None, "c", 3.5, 0, day, [6, 8], 2, ["a"], second)]


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("tuning", ["", TINY])
def test_scalars_and_nulls(ranks, tuning):
    table = events(20_000 if not tuning else 2000, 5)
    query = """SELECT twice(x), halve(x), or_else(x, id), or_else(id, x), parity(x),
                      tail_of(s, 2), echo_view(s), label_all(x, s) FROM t"""
    assert rows(query, ranks=ranks, tuning=tuning) == [
        (
            None if x is None else 2 * x,
            None if x is None or x % 2 else x // 2,
            id if x is None else x,
            None if x is None else id,
            None if x is None else ["even", "odd"][x % 2],
            None if s is None else s.encode()[2:].decode(),
            s,
            None if x is None else ("?" if s is None else s) + str(x),
        )
        for id, _, x, s in table
    ]


GUARDED = [
    "SELECT sum(inverse(x)) FROM t WHERE x <> 0",
    "SELECT sum(60 DIV x) FROM t WHERE x <> 0 AND inverse(x) > 0",
    "SELECT sum(60 DIV x) FROM t WHERE k <> 0 AND x <> 0 AND (inverse(x) > 0 OR inverse(k) > 30)",
    "SELECT count(*) FROM t WHERE x = 0 OR inverse(x) > 20",
    "SELECT sum(CASE WHEN x <> 0 THEN inverse(x) END), sum(if(x = 0, 0, inverse(x))) FROM t",
    "SELECT sum(coalesce(nullif(x <> 0, true)::INT, inverse(x))) FROM t",
    "SELECT sum(CASE WHEN x > 9 THEN inverse(0) END), sum(inverse(x)) FILTER (WHERE x <> 0) FROM t",
    "SELECT sum(inverse(0)) FROM t WHERE x > 9",
    "SELECT sum(digit(s)) FROM t WHERE s <> 'n/a'",
    "SELECT sum(CASE WHEN s <> 'n/a' THEN digit(s) END) FROM t",
    "SELECT count(*) FROM t WHERE is_digit(s) AND digit(s) > 1",
    "SELECT count(*) FROM t WHERE x <> 0 AND exists(array(x), e -> inverse(e) > 20)",
    "SELECT sum(y) FROM (SELECT inverse(x) AS y FROM t WHERE x <> 0) WHERE y > 20",
    "SELECT count(*) FROM t JOIN range(1, 3) r ON x = r.id WHERE inverse(x) > 40",
    "SELECT count(*) FROM t JOIN range(70) r ON x <> 0 AND inverse(x) = r.id",
    "SELECT count(*) FROM t JOIN range(3) r ON is_digit(s) AND digit(s) = r.id",
    """SELECT count(*) FROM t, range(3) r, range(2) q
       WHERE k = q.id AND is_digit(s) AND digit(s) = r.id""",
    "SELECT count(r.id) FROM t LEFT JOIN range(70) r ON x <> 0 AND inverse(x) = r.id",
    "SELECT count(r.id) FROM t FULL JOIN range(70) r ON x <> 0 AND inverse(x) < r.id",
    "SELECT count(*) FROM t WHERE x <> 0 AND inverse(x) IN (SELECT id FROM range(40))",
    "SELECT count(*) FROM t WHERE is_digit(s) AND digit(s) IN (SELECT id FROM range(2))",
    """SELECT count(*) FROM t
       WHERE x <> 0 AND EXISTS (SELECT 1 FROM range(40) r WHERE r.id = inverse(x))""",
]


def test_excluded_rows_reach_no_function():
    """The same functions in SQL give NULL for the values on which the plugin's end the process."""
    pick = random.Random(2)
    write(
        "t.parquet",
        k=[pick.randrange(3) for _ in range(30_000)],
        x=[pick.randrange(4) for _ in range(30_000)],
        s=[pick.choice(["1", "2", "n/a"]) for _ in range(30_000)],
    )
    in_sql = """
        CREATE TEMP FUNCTION inverse(x BIGINT) RETURNS BIGINT RETURN 60 DIV nullif(x, 0);
        CREATE TEMP FUNCTION digit(s STRING) RETURNS INT RETURN try_cast(s AS INT);
        CREATE TEMP FUNCTION is_digit(s STRING) RETURNS BOOLEAN RETURN s <> 'n/a';"""
    for query in GUARDED:
        assert riffle(*sql(query)) == riffle(*sql(in_sql + query, EXAMPLE)), query


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_function_that_is_not_deterministic_runs_once_for_each_row(ranks):
    write("t.parquet", row_group_size=100, id=list(range(3000)))
    options = {"ranks": ranks, "tuning": TINY}
    found = rows("SELECT id, ticket() AS a, ticket() AS b FROM t ORDER BY a % 7, a", **options)
    assert sorted(id for id, _, _ in found) == list(range(3000))
    assert found == sorted(found, key=lambda row: (row[1] % 7, row[1]))
    tickets = {ticket for row in found for ticket in row[1:]}
    last_of_rank = {ticket >> 32: ticket % 2**32 for ticket in sorted(tickets)}
    assert len(tickets) == sum(last + 1 for last in last_of_rank.values()) == 6000

    query = """WITH v AS (SELECT id, ticket() AS n FROM t)
               SELECT count(*) FROM v a JOIN v b USING (id) WHERE a.n = b.n AND a.n % 2 < 2"""
    assert rows(query, **options) == [(3000,)]
    query = """SELECT count(DISTINCT transform(array(1), e -> ticket())), count(*)
               FROM t JOIN range(3000) r ON t.id = r.id AND ticket() > 0"""
    assert rows(query, **options) == [(3000, 3000)]


def digest(members):
    pairs = sorted((s.encode(), id) for id, _, _, s in members if s is not None)
    lengths = {len(s) for s, _ in pairs}
    return [len(pairs), len(lengths), max(lengths, default=0), *(id for _, id in pairs)]


def aggregates(members):
    xs = [x for _, _, x, _ in members]
    present = [x for x in xs if x is not None]
    return (
        sum(present),
        xs.count(None),
        "".join(s or "" for *_, s in members),
        present[-1] - present[0] if present else 0,
        digest(members),
    )


CALLS = ["add_up(x)", "count_nulls(x)", "glue(s)", "width(x)", "digest(s, id)"]


@pytest.mark.parametrize("ranks", RANKS)
def test_aggregates_see_their_rows_in_order(ranks):
    for groups, tuning in [(1, TINY), (7, ""), (2500, TINY)]:
        table = sorted(events(4000, groups, seed=ranks), key=lambda row: row[1])
        query = f"SELECT k, {', '.join(CALLS)} FROM t GROUP BY k ORDER BY k"
        found = rows(query, "--profile", "profile.json", ranks=ranks, tuning=tuning)
        by_key = itertools.groupby(table, key=lambda row: row[1])
        assert found == [(k, *aggregates(list(members))) for k, members in by_key]
    assert sum(counters("bytes_spilled", stage=0)) > 0


def test_aggregates_with_modifiers_and_without_rows():
    table = events(500, 3)
    assert rows(f"SELECT {', '.join(CALLS)} FROM t WHERE id < 0", ranks=2) == [aggregates([])]
    filtered = ", ".join(f"{call} FILTER (WHERE k = 1) AS c{i}" for i, call in enumerate(CALLS))
    assert rows(f"SELECT {filtered} FROM t") == [aggregates([r for r in table if r[1] == 1])]
    nulls = [sum(x is None for _, k, x, _ in table if k == key) for key in range(3)]
    query = "SELECT add_up(DISTINCT abs(x)), count_nulls(x), median(id) FROM t"
    assert rows(query) == [(15, sum(nulls), 249.5)]
    query = "SELECT * FROM (SELECT k, x FROM t) PIVOT (count_nulls(x) FOR k IN (0, 1, 2))"
    assert rows(query) == [tuple(nulls)]
    query = "SELECT count_nulls(x) FROM t GROUP BY ROLLUP (k) HAVING add_up(1) > 0 ORDER BY k"
    assert rows(query) == [(n,) for n in [sum(nulls), *nulls]]
    assert rows("SELECT width(id) FROM (SELECT id FROM t ORDER BY id DESC)") == [(-499,)]


@pytest.mark.parametrize(("ranks", "tuning"), [(None, ""), (3, TINY)])
def test_aggregates_over_windows(ranks, tuning):
    table = events(900, 2)
    frames = {
        "ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING": lambda own, i: own[max(i - 2, 0) : i],
        "ROWS BETWEEN 150 PRECEDING AND CURRENT ROW": lambda own, i: own[max(i - 150, 0) : i + 1],
        "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING": lambda own, _: own,
    }
    partitions = [[row for row in table if row[1] == k] for k in range(2)]
    for frame, members in frames.items():
        query = f"""SELECT {", ".join(call + " OVER w" for call in CALLS)} FROM t
                    WINDOW w AS (PARTITION BY k ORDER BY id {frame}) ORDER BY k, id"""
        expected = [aggregates(members(own, i)) for own in partitions for i in range(len(own))]
        assert rows(query, ranks=ranks, tuning=tuning) == expected


@measures_memory
def test_large_states_keep_to_the_budget():
    """The states are 400MB together."""
    query = """SELECT sum(bin) FROM (
                 SELECT fullest_bin(id) AS bin FROM range(50000) GROUP BY xxhash64(id))"""
    words = [*sql(query), "--memory", "128MB", "-o", "out.parquet"]
    assert resident_megabytes(*words, ranks=None) < 200
    assert read("out.parquet").column(0).to_pylist() == [50 * sum(range(1000))]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("throw_at(id, 2999, 'error')", r"the function throw_at failed: bad\x1b value"),
        ("throw_at(id, 2999, 'text')", "the function throw_at failed: plain text"),
        ("throw_at(id, 2999, 'memory')", "the function throw_at failed: std::bad_alloc"),
        ("throw_at(id, 2999, 'odd')", "an exception of type (anonymous namespace)::Odd"),
    ],
)
def test_an_exception_names_the_function_and_the_rank(call, message):
    write("t.parquet", row_group_size=100, id=list(range(3000)))
    words = [*sql(f"SELECT {call} AS v FROM t ORDER BY v"), "-o", "out"]
    assert message + " (rank 0)" in failure(*words)
    assert message + " (rank 2 on " in failure(*words, ranks=3)


@pytest.mark.parametrize("step", "umf")
def test_an_exception_in_any_step_of_an_aggregate(step):
    query = f"SELECT throw_in('{step}') FROM range(1000) GROUP BY id % 10"
    message = failure(*sql(query), "-o", "out", ranks=2)
    assert f"the function throw_in failed: in step {step} (rank " in message


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT twice(1, 2)", "twice(BIGINT) takes 1 argument(s), not 2"),
        ("SELECT add_up()", "add_up(BIGINT) takes 1 argument(s), not 0"),
        ("SELECT twice(array(1))", "argument 1 of twice must be BIGINT, not ARRAY<INT>"),
        ("SELECT twicee(1)", 'did you mean "twice"?'),
        ("SELECT twice(DISTINCT 1)", "twice is no aggregate"),
        ("SELECT twice(1) OVER ()", "twice is neither an aggregate nor a window function"),
        ("SELECT 1 WHERE add_up(1) > 0", "the aggregate add_up cannot stand in WHERE"),
        ("SELECT count_nulls(DISTINCT 1)", "count_nulls takes no DISTINCT"),
        ("SELECT total(array(1, NULL))", "total failed: an array holds a NULL"),
        ("SELECT echo_vector(array(1, 2))", "echo_vector failed: an array has 2 elements, not 3"),
        ("SELECT echo_timestamp('9999-01-01')", "echo_timestamp failed: a time is out of the"),
        ("SELECT echo_uint8(-1)", "-1"),
        ("SELECT too_few(id) FROM range(3)", "too_few failed: it gave 2 values for 3 rows"),
        ("CREATE TEMP FUNCTION twice(x INT) RETURN x", '"twice" is the name of a function in C++'),
    ],
)
def test_wrong_calls(query, message):
    assert message in failure(*sql(query))


def test_functions_are_listed():
    words = ["sql", "--plugin", PROBES, "--plugin", EXAMPLE, "--plugin", PROBES]
    lines = riffle(*words, "--format", "jsonl", "-e", "SHOW USER FUNCTIONS LIKE 'g*'").splitlines()
    assert [list(json.loads(line).values()) for line in lines] == [
        [name, kind, f"defined in {plugin}", f"{name}({parameter})", f"Gives {result}."]
        for name, kind, plugin, parameter, result in [
            ("gc_content", "scalar", EXAMPLE, "STRING", "DOUBLE"),
            ("geometric_mean", "aggregate", EXAMPLE, "DOUBLE", "DOUBLE"),
            ("glue", "aggregate", PROBES, "STRING", "STRING"),
        ]
    ]


def with_another_content(plugin, copy):
    Path(copy).write_bytes(Path(plugin).read_bytes() + b"\0")


def test_files_that_are_no_plugins():
    Path("text.so").write_text("int main() {}")
    Path("cut.so").write_bytes(EXAMPLE.read_bytes()[:9000])
    version = 'extern "C" int riffle_plugin_api_version() { return %s; }'
    assert not compile_plugin("plain.so", "int f() { return 0; }")
    assert not compile_plugin("future.so", version % 99)
    assert not compile_plugin("unlinked.so", "int absent();" + version % "absent()")
    for plugin, message in {
        "absent.so": "the plugin absent.so does not exist",
        ".": "the plugin . is no file",
        "text.so": "the plugin text.so is no shared library",
        "cut.so": "the plugin cut.so is cut off",
        "plain.so": "the library plain.so is no plugin",
        "future.so": "future.so was built for version 99 of the plugin API, but this riffle has",
        "unlinked.so": "undefined symbol",
    }.items():
        assert message in failure(*sql("SELECT 1", plugin), ranks=2)
    with_another_content(EXAMPLE, "twin.so")
    message = failure(*sql("SELECT 1", EXAMPLE), "--plugin", "twin.so")
    assert f'there is already a function "gc_content" that was defined in {EXAMPLE}' in message


def test_a_plugin_must_be_the_same_on_every_rank():
    for rank in "012":
        Path(rank).mkdir()
    shutil.copy(EXAMPLE, "0/mine.so")
    shutil.copy(EXAMPLE, "2/mine.so")
    wrapper = ["bash", "-c", 'cd "${PMIX_RANK:-$PMI_RANK}" && exec "$@"', "-"]
    words = sql("SELECT 1", "mine.so")
    message = failure(*words, ranks=3, wrapper=wrapper)
    assert "the plugin mine.so does not exist (rank 1 on " in message
    with_another_content(EXAMPLE, "1/mine.so")
    message = failure(*words, ranks=3, wrapper=wrapper, status=2)
    assert "the plugin mine.so is not the same file on rank 0 and rank 1" in message


def test_a_plugin_builds_from_the_headers_alone():
    plugin = "#include <riffle/plugin.h>\nRIFFLE_PLUGIN(f) { %s; }"
    assert not compile_plugin("abs.so", plugin % 'f.registerScalar("ABS", [](int x) { return x; })')
    assert '"ABS" is the name of a built-in function' in failure(*sql("SELECT 1", "abs.so"))
    mistakes = """
        f.registerScalar("a", [n = 0](int) mutable { return ++n; });
        struct Last { int rows; std::string_view text; };
        f.registerAggregate("b", {}, [](Last&, int) {}, [](Last, Last) {}, [](Last) { return 0; })
    """
    complaints = compile_plugin("wrong.so", plugin % mistakes)
    for advice in ["cannot be mutable", "can hold no pointer", "take the state by reference"]:
        assert advice in complaints


@pytest.mark.parametrize("changes", [False, True])
def test_a_checkpoint_belongs_to_the_content_of_its_plugins(changes):
    shutil.copy(PROBES, "mine.so")
    query = "SELECT fail_if_told(add_up(id)) FROM range(1000) GROUP BY id % 2"
    words = [*sql(query, "mine.so"), "--checkpoint", "saved", "-o", "out"]
    assert run(*words, env={"PROBE_FAILS": "1"}).returncode == 1
    if changes:
        with_another_content(PROBES, "mine.so")
    assert run(*words, "--profile", "profile.json").returncode == 0
    stages = json.loads(Path("profile.json").read_text())["stages"]
    assert any(stage["restored"] for stage in stages) != changes
    assert sorted(read("out").column(0).to_pylist()) == [249500, 250000]


def test_run_and_submit_pass_plugins_on():
    shutil.copy(PROBES, "my plugin.so")
    job = [*sql("SELECT add_up(twice(id)) AS n FROM range(100)", "my plugin.so"), "-o", "out"]
    assert run("run", "-n", 2, "--", *job).returncode == 0
    assert read("out").to_pylist() == [{"n": 9900}]
    script = riffle("submit", "--nodes", 1, "--dry-run", "--", *job, "--mode", "overwrite")
    assert "--plugin 'my plugin.so'" in script
