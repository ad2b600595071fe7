"""Checks the optimizer's choices through EXPLAIN, and that it copes with very large queries."""

import random
import re

import pytest
from support import failure, read, riffle, write

TABLES = [f"--table={name}={name}.parquet" for name in ("sales", "shops", "towns")]


@pytest.fixture(autouse=True)
def tables(in_empty_folder):
    rng = random.Random(1)
    shop = [rng.randrange(200) for _ in range(20000)]
    write("sales.parquet", sale=range(20000), shop=shop, units=[n % 9 for n in range(20000)])
    write("shops.parquet", shop=range(200), town=[n % 20 for n in range(200)])
    write("towns.parquet", town=range(20), name=[f"town {n}" for n in range(20)])


def plan(query):
    """The optimized tree's lines."""
    tree = riffle("sql", *TABLES, "-e", f"EXPLAIN {query}").split("\n\n")[0]
    return re.sub(r"scan \S*?(\w+)\.parquet", r"scan \1", tree).splitlines()


def steps(query, word):
    return [line.strip() for line in plan(query) if word in line]


def rows(query):
    with open("query.sql", "w") as script:
        script.write(query)
    riffle("sql", *TABLES, "-f", "query.sql", "-o", "out.parquet")
    return [tuple(row.values()) for row in read("out.parquet").to_pylist()]


def test_order_by_is_a_sort_of_a_scan():
    assert plan("SELECT * FROM (SELECT * FROM sales ORDER BY units) ORDER BY shop") == [
        "sort by shop",
        "  scan sales (sale, shop, units)",
    ]


def test_repartition_stays_last():
    query = "SELECT shop AS s, units + 1 AS u FROM sales WHERE sale > 5 DISTRIBUTE BY s"
    assert plan(query)[0].startswith("repartition")


def test_limit_and_sort_become_top_below_the_projection():
    query = "SELECT hex(sale) AS h FROM (SELECT * FROM sales ORDER BY units) LIMIT 3"
    assert [line.split()[0] for line in plan(query)] == ["project", "top", "scan"]


def test_unread_work_is_dropped():
    query = """SELECT shop FROM (
        SELECT shop, rank() OVER (ORDER BY units) AS r, (SELECT max(town) FROM towns) AS m
        FROM (SELECT * FROM sales ORDER BY sale)) GROUP BY shop"""
    assert [line.split()[0] for line in plan(query)] == ["aggregate", "scan"]
    assert steps(query, "scan") == ["scan sales (shop)"]


def test_filters_reach_every_scan():
    query = """SELECT * FROM shops LEFT JOIN (SELECT shop, sum(units) FROM sales GROUP BY 1)
        USING (shop) WHERE shop < 2 + 3"""
    assert [scan.split(" where ")[1] for scan in steps(query, "scan")] == ["<(shop, 5)"] * 2


def test_an_or_gives_a_key_and_filters():
    query = """SELECT sale FROM sales a, shops b
        WHERE a.shop = b.shop AND units = 1 AND town = 2
           OR a.shop = b.shop AND units = 3 AND town = 4"""
    assert "join on shop = shop" in steps(query, "join")[0]
    assert all(" where or(" in scan for scan in steps(query, "scan"))


def test_outer_joins_narrow():
    query = "SELECT sale, town FROM sales a FULL JOIN shops b ON a.shop = b.shop WHERE "
    assert steps(query + "town > 1", "left join")
    assert steps(query + "town > units", "inner join")
    assert steps(query + "town IS NULL", "full join")


def test_union_branches_that_cannot_match_go():
    query = """SELECT * FROM (SELECT 'a' AS tag, shop FROM sales
        UNION ALL SELECT 'b', shop FROM shops) WHERE tag = 'b'"""
    assert steps(query, "scan") == ["scan shops (shop)"]


def test_a_costly_value_is_computed_once():
    query = "SELECT h, h || 'x' FROM (SELECT md5(name) AS h FROM towns) WHERE h > '5'"
    assert "\n".join(plan(query)).count("md5(") == 1


def test_the_selective_join_comes_first():
    query = """SELECT sum(units) FROM sales a, towns c, shops b
        WHERE a.shop = b.shop AND b.town = c.town AND name = 'town 3'"""
    assert steps(query, "join") == ["inner join on shop = shop", "inner join on town = town"]


def test_a_hint_stays_with_its_table():
    query = """EXPLAIN SELECT /*+ MERGE(c) */ sum(units) FROM sales a, towns c, shops b
        WHERE a.shop = b.shop AND b.town = c.town"""
    text = riffle("sql", *TABLES, "-e", query)
    assert text.count("strategy: merge") == 1 and "exchange hash(town)" in text


def test_not_in_stays_a_hash_join():
    query = "SELECT sale FROM sales WHERE (shop, units) NOT IN (SELECT shop, town FROM shops)"
    joins = steps(query, "join")
    assert all(join.startswith("anti join") and " where " not in join for join in joins)
    assert sum(" on " in join for join in joins) == 3


def test_a_correlated_aggregate_has_only_the_wanted_groups():
    query = """SELECT shop FROM shops b
        WHERE town = 3 AND 4 < (SELECT avg(units) FROM sales a WHERE a.shop = b.shop)"""
    lines = [line.strip() for line in plan(query)]
    assert lines[lines.index("aggregate avg(units) by shop") + 1].startswith("semi join")


@pytest.mark.parametrize(
    ("body", "is_shared"),
    [
        ("SELECT shop, units FROM sales", False),
        ("SELECT shop, units FROM sales LIMIT 19000", True),
        ("SELECT shop, sum(units) AS units FROM sales GROUP BY 1", True),
    ],
)
def test_what_is_shared(body, is_shared):
    query = f"WITH w AS ({body}) SELECT count(*) FROM w a JOIN w b ON a.shop = b.units"
    assert bool(steps(query, "computed once")) == is_shared


def test_an_aggregate_written_twice_is_computed_once():
    totals = "(SELECT shop, sum(units / 7) AS total FROM sales GROUP BY 1)"
    query = f"SELECT shop FROM {totals} WHERE total = (SELECT max(total) FROM {totals})"
    assert len(steps(query, "scan")) == 1


@pytest.mark.parametrize(
    "source",
    [
        "sales WHERE units <> 0 AND",
        "sales JOIN (SELECT town AS k FROM towns WHERE town > 0) ON k = units WHERE",
        "sales WHERE units IN (SELECT town + 1 FROM towns) AND",
        "(SELECT *, min(units) OVER (PARTITION BY units) AS m FROM sales) WHERE m > 0 AND",
    ],
)
def test_a_division_stays_behind_its_guard(source):
    expected = sum(n % 9 in (1, 2) for n in range(20000))
    assert rows(f"SELECT count(*) FROM {source} 8 DIV units > 2") == [(expected,)]


def test_a_waiting_term_still_filters_its_table():
    query = "SELECT count(*) FROM sales JOIN shops USING (shop) WHERE 8 DIV (units + 1) = 8"
    assert "where may_satisfy(" in steps(query, "scan sales")[0]
    assert rows(query) == [(len(range(0, 20000, 9)),)]


def test_a_division_without_a_guard_fails():
    assert "zero" in failure(
        "sql", *TABLES, "-e", "SELECT count(*) FROM sales WHERE 8 DIV units > 2"
    )


@pytest.mark.parametrize("link", ["t{0}.town = t0.town", "t{0}.town = t{1}.town + 0"])
def test_a_hundred_tables(link):
    order = random.Random(2).sample(range(100), 100)
    sources = ", ".join(f"towns t{n}" for n in order)
    terms = " AND ".join(link.format(n, n - 1) for n in range(1, 100))
    assert rows(f"SELECT count(*) FROM {sources} WHERE {terms}") == [(20,)]


def test_a_thousand_branches():
    branches = " UNION ALL ".join(f"SELECT {n} AS n, town FROM towns" for n in range(1000))
    assert rows(f"SELECT sum(n) FROM ({branches}) WHERE town = 1") == [(sum(range(1000)),)]


def test_a_thousand_columns():
    first = ", ".join(f"town + {n} AS c{n}" for n in range(1000))
    second = ", ".join(f"c{n} + c{(n + 1) % 1000} AS c{n}" for n in range(1000))
    query = f"SELECT {second} FROM (SELECT {first} FROM towns) WHERE c0 = 0"
    assert rows(query) == [tuple(n + (n + 1) % 1000 for n in range(1000))]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("SELECT x + x AS x FROM {0} WHERE x > 0", 2**50),
        ("SELECT a.x + b.x AS x FROM {0} a JOIN {0} b USING (x)", 2**50),
        ("SELECT sum(x) AS x FROM (SELECT x FROM {0} UNION ALL SELECT x FROM {0})", 2**50),
        ("SELECT x FROM {0} WHERE x NOT IN (SELECT x + 1 FROM {0})", 1),
        ("SELECT x + (SELECT count(*) FROM towns WHERE town > x + 99) AS x FROM {0}", 1),
    ],
)
def test_a_long_chain_of_views(step, expected):
    views = "".join(f", w{n + 1} AS ({step.format(f'w{n}')})" for n in range(50))
    query = f"WITH w0 AS (SELECT town AS x FROM towns WHERE town = 1){views} SELECT x FROM w50"
    assert rows(query) == [(expected,)]


def test_deeply_nested_correlation():
    query = "SELECT 1"
    for n in range(20, 0, -1):
        terms = f"t{n}.town = t{n - 1}.town AND t{n}.town <= t0.town AND EXISTS ({query})"
        query = f"SELECT 1 FROM towns t{n} WHERE {terms}"
    assert rows(f"SELECT count(*) FROM towns t0 WHERE EXISTS ({query})") == [(20,)]
