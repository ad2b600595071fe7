"""The TPC-H tables follow the specification, and the 22 queries give DuckDB's rows."""

import pytest
import tpch
from support import command, failure, read, riffle

SCALE = 0.02
SPILLING = "batch_rows=2000,split_bytes=64KB,partition_bytes=32KB,store_bytes=64KB,work_bytes=256KB"


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tpch") / f"tpch{SCALE}"
    riffle("gen", "tpch", "--scale", SCALE, "-o", folder)
    return folder


@pytest.mark.parametrize(
    "writer, ranks, tuning",
    [("riffle", None, ""), ("duckdb", 3, ""), ("duckdb", None, SPILLING), ("riffle", 3, SPILLING)],
)
def test_queries_match_duckdb(tables, monkeypatch, writer, ranks, tuning):
    tables = tpch.ensure_tables(tables.parent, writer, SCALE)
    queries = tpch.queries(SCALE)
    queries["q18"] = queries["q18"].replace("> 300", "> 250")  # So few orders have none that large.
    expected = tpch.run_duckdb(tables, queries)
    assert len(queries) == 22
    assert all(rows and rows[0][0] is not None for rows in expected.rows.values())
    monkeypatch.setenv("RIFFLE_TEST_TUNING", tuning)
    tpch.check(tpch.run_riffle(command("sql", ranks=ranks), tables, queries), expected)


def test_tables_are_the_same_on_any_ranks(tables):
    riffle("gen", "tpch", "--scale", SCALE, "-o", "three", ranks=3, tuning="batch_rows=777")
    for table in tpch.TABLES:
        assert read(f"three/{table}").equals(read(tables / table)), table
    riffle("gen", "tpch.orders", "--scale", SCALE, "--seed", 1, "-o", "other.parquet")
    assert not read("other.parquet").equals(read(tables / "orders"))


RULES = {
    "supplier": "count(*) = 200 AND count(DISTINCT s_suppkey) = 200 AND max(s_suppkey) = 200",
    "customer": """count(*) = 3000 AND min(c_acctbal) BETWEEN -999.99 AND -900
        AND bool_and(c_phone[:2]::INT = c_nationkey + 10) AND count(DISTINCT c_mktsegment) = 5""",
    "part": """count(*) = 4000 AND count(DISTINCT p_type) = 150 AND count(DISTINCT p_brand) = 25
        AND count(DISTINCT p_container) = 40 AND bool_and(p_brand[7] = p_mfgr[14])
        AND bool_and(len(list_distinct(split(p_name, ' '))) = 5)""",
    "(SELECT unnest(split(p_name, ' ')) AS colour FROM part)": "count(DISTINCT colour) = 92",
    "partsupp": "count(DISTINCT (ps_partkey, ps_suppkey)) = 16000",
    "nation JOIN region ON n_regionkey = r_regionkey": """
        string_agg(n_name, ',' ORDER BY n_name) FILTER (r_name = 'EUROPE')
        = 'FRANCE,GERMANY,ROMANIA,RUSSIA,UNITED KINGDOM' AND count(*) = 25""",
    "orders": """count(DISTINCT o_orderkey) = 30000 AND max(o_orderkey) = 120000
        AND bool_and(o_orderkey % 32 < 8 AND o_custkey % 3 > 0) AND max(o_custkey) = 2999
        AND min(o_orderdate) = '1992-01-01' AND max(o_orderdate) = '1998-08-02'
        AND min(len(o_comment)) = 19 AND max(len(o_comment)) = 78""",
    """lineitem LEFT JOIN partsupp ON (l_partkey, l_suppkey) = (ps_partkey, ps_suppkey)
       JOIN part ON p_partkey = l_partkey JOIN orders ON o_orderkey = l_orderkey""": """
        count(ps_partkey) = count(*) AND count(*) BETWEEN 118000 AND 122000
        AND bool_and(l_extendedprice = l_quantity * p_retailprice)
        AND bool_and(l_shipdate - o_orderdate BETWEEN 1 AND 121)
        AND bool_and(l_commitdate - o_orderdate BETWEEN 30 AND 90)
        AND bool_and((l_returnflag = 'N') = (l_receiptdate > '1995-06-17'))
        AND bool_and((l_linestatus = 'O') = (l_shipdate > '1995-06-17'))""",
    """orders JOIN (
         SELECT l_orderkey, sum(l_extendedprice * (1 + l_tax) * (1 - l_discount)) AS total,
                string_agg(DISTINCT l_linestatus, '') AS status
         FROM lineitem GROUP BY ALL) ON o_orderkey = l_orderkey""": """
        count(*) = 30000 AND max(abs(total - o_totalprice)) < 0.15
        AND bool_and(o_orderstatus = if(len(status) = 2, 'P', status))""",
}


def test_tables_follow_the_specification(tables):
    with tpch.connect(tables) as db:
        for source, rule in RULES.items():
            assert db.execute(f"SELECT {rule} FROM {source}").fetchall() == [(True,)], source


def test_five_suppliers_in_ten_thousand_get_each_verdict():
    riffle("gen", "tpch.supplier", "--scale", 1, "-o", "supplier.parquet")
    comments = read("supplier.parquet")["s_comment"].to_pylist()
    for verdict in ["Complaints", "Recommends"]:
        assert sum(verdict in comment.partition("Customer")[2] for comment in comments) == 5


def test_all_tables_need_a_folder():
    assert "-o FOLDER" in failure("gen", "tpch", "--scale", 0.01, "-o", "a.parquet", status=2)
    assert "lineitem" in failure("gen", "tpch.lineitems", "--scale", 0.01, status=2)
