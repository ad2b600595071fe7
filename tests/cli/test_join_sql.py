"""Joins that only SQL can ask for, at sizes where a wrong algorithm would not finish."""

import json
from pathlib import Path

import duckdb
import pytest
from faults import kill_at, restored, succeed
from support import TINY, counters, imbalance, measures_memory, resident_megabytes, riffle

SHUFFLE = "/*+ SHUFFLE_HASH(r) */"
TABLES = ["--table", "l=l.parquet", "--table", "r=r.parquet"]


def make(name, columns, count):
    duckdb.sql(f"COPY (SELECT {columns} FROM range({count}) t(i)) TO '{name}.parquet'")


def words(query):
    return ["sql", *TABLES, "-e", query, "-o", "out.parquet", "--profile", "profile.json"]


def fetch(query):
    """On a new connection, since DuckDB caches the footers of files by their names."""
    return duckdb.connect().sql(query).fetchall()


def result():
    return fetch("FROM 'out.parquet' ORDER BY ALL")


def answer(query, *more, **options):
    riffle(*words(query), *more, **options)
    return result()


def by_duckdb(query):
    tables = "WITH l AS (FROM 'l.parquet'), r AS (FROM 'r.parquet')"
    return fetch(f"{tables} FROM ({query}) ORDER BY ALL")


def stages():
    return json.loads(Path("profile.json").read_text())["stages"]


def details():
    return "\n".join(line for stage in stages() for line in stage["details"])


def make_genome(points, intervals):
    """Each interval covers 10 positions of its chromosome, but three cover half of one."""
    make("l", "'chr' || i % 3 AS c, i // 3 AS pos", points)
    make(
        "r",
        f"'chr' || i % 3 AS k, i // 3 * 20 AS lo, if(i < 3, {points // 6}, lo + 10) - 1 AS hi",
        intervals,
    )


@pytest.mark.parametrize("how", ["inner", "full", "semi", "anti"])
@pytest.mark.parametrize(
    "condition",
    [
        "c = k AND pos BETWEEN lo AND hi",
        "pos - 2 < hi AND pos + 30 > lo AND c <> k",
        "c = k AND (pos + lo) % 97 = 0",
    ],
)
def test_conditions_match_duckdb_with_spills(how, condition):
    make_genome(3000, 200)
    rights = "" if how in ("semi", "anti") else ", count(lo), sum(lo * pos)::BIGINT"
    query = f"SELECT {SHUFFLE} count(*), sum(pos){rights} FROM l {how} JOIN r ON {condition}"
    assert answer(query, ranks=3, tuning=TINY) == by_duckdb(query)


@measures_memory
@pytest.mark.parametrize("hint", ["", SHUFFLE])
def test_a_range_join_is_neither_quadratic_nor_over_budget(hint):
    points = 6_000_000
    make_genome(points, points // 20)
    query = (
        f"SELECT {hint} count(*), count(lo) FROM l LEFT JOIN r ON c = k AND pos BETWEEN lo AND hi"
    )
    assert resident_megabytes(*words(query), "--memory", "64MB", ranks=2) < 64 + 2 * 100
    # The long ones cover the first half, where the short ones but the first cover every other ten.
    pairs = points // 2 + points // 2 - 30
    assert result() == [(pairs + points // 4, pairs)]
    assert "index of intervals" in details()


def test_one_chromosome_is_shared_by_all_ranks():
    make("l", "'chr1' AS c, hash(i) % 1000000 AS pos", 400_000)
    make("r", "'chr1' AS k, 10 * i AS lo, lo + 9 AS hi", 100_000)
    query = f"SELECT {SHUFFLE} pos, lo FROM l JOIN r ON c = k AND pos BETWEEN lo AND hi"
    riffle(*words(query), ranks=4)
    assert fetch("SELECT count(*), max(pos - lo) FROM 'out.parquet'") == [(400_000, 9)]
    assert imbalance(counters("rows_written")) <= 1.2
    assert sum(counters("rows_out", stage=0)) < 101_000


@pytest.mark.parametrize(
    "band", ["abs(x - y) < 0.75", "x - y BETWEEN -0.5 AND 0.5", "y - 1 < x AND x < y + 1"]
)
def test_a_band_join_is_not_quadratic(band):
    make("l", "i::DOUBLE AS x", 500_000)
    make("r", "i + 0.5::DOUBLE AS y", 500_000)
    assert answer(f"SELECT count(*) FROM l JOIN r ON {band}") == [(999_999,)]


def test_nested_intervals_are_not_walked_one_by_one():
    make("l", "i - 1000000 AS x", 500_000)
    make("r", "if(i = 0, -2000000, -i) AS lo, if(i = 0, 2000000, i) AS hi", 400_000)
    assert answer("SELECT count(*) FROM l JOIN r ON x BETWEEN lo AND hi") == [(500_000,)]


@pytest.mark.parametrize("built", ["l", "r"])
@pytest.mark.parametrize("key", ["k = j AND", ""])
def test_a_semi_join_with_a_condition_stops_at_the_first_match(built, key):
    make("l", "1 AS k, i AS a", 500_000)
    make("r", "1 AS j, i AS b", 500_000)
    query = f"SELECT /*+ BROADCAST({built}) */ count(*) FROM l SEMI JOIN r ON {key} a <> b"
    assert answer(query) == [(500_000,)]


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("key", ["i", "i * 1000003", "'key ' || i"])
def test_the_keys_of_a_small_side_narrow_a_scan_below_an_aggregate(key, ranks):
    make("l", f"{key} AS k, i AS a", 200_000)
    make("r", f"{key} AS j, i AS b", 1000)
    query = """SELECT b, total FROM (SELECT k, sum(a) AS total FROM l GROUP BY k) JOIN r ON k = j
        WHERE b % 100 = 7"""
    assert answer(query, ranks=ranks) == [(b, b) for b in range(7, 1000, 100)]
    scan = next(i for i, stage in enumerate(stages()) if stage["name"].startswith("scan l"))
    assert sum(counters("rows_in", stage=scan)) < 20_000


def test_runtime_filters_spare_the_rows_that_an_outer_join_keeps():
    make("l", "i AS k, i % 7 AS a", 50_000)
    make("r", "i * 50 AS j, i AS b", 100)
    query = """SELECT count(*), count(x.k), sum(y.b) FROM (l x FULL JOIN r ON x.k = r.j)
        JOIN r y ON coalesce(x.a, 3) = y.b LEFT JOIN (SELECT * FROM r WHERE b < 5) z ON x.k = z.j"""
    assert answer(query, ranks=2) == by_duckdb(query)


def test_a_side_that_a_filter_leaves_small_is_broadcast():
    make("l", "i AS k", 10**6)
    make("r", "i AS j, 'row ' || i AS s", 2 * 10**6)
    query = "SELECT count(*) FROM l JOIN r ON k = j WHERE s LIKE '%99999%'"
    assert answer(query, ranks=2) == by_duckdb(query)
    assert "strategy: broadcast" in details()


def test_a_second_join_on_the_same_key_exchanges_one_side():
    make("l", "i AS k, i % 10 AS a", 100_000)
    make("r", "i * 2 AS j, i % 7 AS b", 100_000)
    query = """SELECT /*+ SHUFFLE_HASH(x), SHUFFLE_HASH(y) */ count(*), sum(a * x.b * y.b)
        FROM l JOIN r x ON k = x.j LEFT JOIN r y ON k = y.j"""
    assert answer(query, ranks=3) == by_duckdb(query)
    assert sum("exchange hash" in stage["name"] for stage in stages()) == 3


@pytest.mark.parametrize("committed", [1, 2])
@pytest.mark.parametrize(
    ("condition", "ranks"),
    [("c = k AND pos < hi AND pos + 30 > lo", (3, 2)), ("c = k AND (pos + lo) % 97 = 0", (2, 5))],
)
def test_copied_rows_are_settled_after_a_restart_on_other_ranks(condition, ranks, committed):
    make_genome(6000, 400)
    query = f"""SELECT {SHUFFLE} count(*), count(pos), count(lo), sum(lo * pos)::BIGINT
        FROM l FULL JOIN r ON {condition}"""
    job = ["sql", *TABLES, "-e", query, "-o", "out.parquet"]
    kill_at("stage-committed", *job, count=committed, ranks=ranks[0])
    succeed(*job, ranks=ranks[1])
    assert restored().count(True) == committed
    assert result() == by_duckdb(query)


def test_equal_subqueries_that_different_joins_narrow_have_checkpoints_of_their_own():
    make("l", "i % 5000 AS k, i AS a", 50_000)
    make("r", "i AS j", 100)
    part = """SELECT j, total FROM r JOIN (SELECT k, sum(a) AS total FROM l GROUP BY k) ON k = j
        WHERE hash(j) % 2 {} 0"""
    query = f"SELECT j, total FROM ({part.format('=')} UNION ALL {part.format('<>')})"
    job = ["sql", *TABLES, "-e", query, "-o", "out.parquet"]
    kill_at("stage-committed", *job, ranks=2)
    succeed(*job, ranks=3)
    assert result() == [(j, 10 * j + 225_000) for j in range(100)]


@measures_memory
def test_a_join_without_keys_keeps_to_the_budget_when_neither_side_fits():
    for name in "lr":
        make(name, f"i AS {name}_id, i || repeat(md5(i::TEXT), 500) AS {name}_text", 3000)
    query = """SELECT count(*), count(l_id), sum(length(l_text || r_text))
        FROM l FULL JOIN r ON (l_id + r_id) % 4000 = 0"""
    assert resident_megabytes(*words(query), "--memory", "32MB", ranks=2) < 32 + 2 * 110
    assert "there is no key" in details() and "strategy: hash" in details()
    assert result() == by_duckdb(query)


@pytest.mark.parametrize("how", ["inner", "left", "right", "full", "semi", "anti"])
@pytest.mark.parametrize(
    "condition",
    ["a = x OR b = y", "(a = x AND b < y OR a = y OR b + 1 = x) AND id % 3 <> other % 3"],
)
def test_equalities_under_an_or_match_duckdb(how, condition):
    def key(salt):
        return f"nullif(hash(i, {salt}) % 40, 3)::INT"

    make("l", f"i AS id, {key(1)} AS a, {key(2)} + 20 AS b", 400)
    make("r", f"i AS other, {key(3)} + 30 AS x, {key(4)} + 45 AS y", 150)
    rights = "" if how in ("semi", "anti") else ", other"
    query = f"SELECT id{rights} FROM l {how} JOIN r ON {condition}"
    assert answer(query, ranks=3, tuning=TINY) == by_duckdb(query)


def test_equalities_under_an_or_are_not_quadratic():
    make("l", "i AS a, -i AS b", 1_000_000)
    make("r", "2 * i AS x, -3 * i AS y", 1_000_000)
    # Only the first rows meet in both ways.
    assert answer("SELECT count(*) FROM l JOIN r ON a = x OR b = y") == [(500_000 + 333_334 - 1,)]
