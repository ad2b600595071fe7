"""Saved tables and views. Layouts, casts and refusals are those that Spark 4.1 showed."""

import json
import os
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from samples import all_types
from support import RANKS, TINY, failure, parts, read, riffle, spelt, write
from warehouses import entries, refusal, sql, words

SALES = """
CREATE TABLE sales (year INT, id BIGINT COMMENT 'key', site STRING) USING parquet
PARTITIONED BY (year, site);
INSERT INTO sales VALUES (1, 2020, 'a'), (2, 2020, 'b'), (3, 2021, 'a'), (4, NULL, '007');
"""
ALL_SALES = "SELECT * FROM sales ORDER BY id"


@pytest.mark.parametrize("ranks", RANKS)
def test_tables_outlive_their_job(ranks):
    made = "SELECT id % 3 AS p, id, CAST(id AS STRING) AS s FROM range(1000)"
    sql(f"CREATE TABLE T USING parquet PARTITIONED BY (P) AS {made}", ranks=ranks, tuning=TINY)
    sql("INSERT INTO default.t SELECT id + 1000, s, p FROM t WHERE p < 2", ranks=ranks, tuning=TINY)
    expected = [(i, str(i), i % 3) for i in range(1000)]
    expected += [(i + 1000, s, p) for i, s, p in expected if p < 2]
    assert sql("SELECT * FROM spark_catalog.default.t ORDER BY id") == expected
    assert sorted(pq.read_table("wh/t")["id"].to_pylist()) == [row[0] for row in expected]
    assert entries() == ["_catalog.json", "t"]


@pytest.mark.parametrize("format", ["parquet", "csv", "tsv", "json", "arrow", "orc"])
def test_declared_types_hold(format):
    columns = "n BIGINT, code STRING, d DECIMAL(6,2), day DATE, p STRING, q DOUBLE"
    assert sql(
        f"""CREATE TABLE t ({columns}) USING {format} PARTITIONED BY (p, q);
        SELECT count(*) FROM t; SELECT * FROM t""",
        ranks=2,
    ) == [(0,)]
    sql(
        """INSERT INTO t VALUES (1, '12', 1.5, DATE '2020-01-02', '12', 3),
        (2, 'a;b', 2, NULL, '7', 4)"""
    )
    sql("ALTER TABLE t ADD COLUMNS (more INT); INSERT INTO t (n, more) VALUES (3, 9)")
    assert sql("SELECT typeof(struct(*)) FROM t LIMIT 1") == [
        ("struct<n:bigint,code:string,d:decimal(6,2),day:date,more:int,p:string,q:double>",)
    ]
    assert sql("SELECT * FROM t ORDER BY n") == [
        (1, "12", 1.5, "2020-01-02", None, "12", 3.0),
        (2, "a;b", 2.0, None, None, "7", 4.0),
        (3, None, None, None, 9, None, None),
    ]


def test_text_that_looks_like_a_title_or_separator_stays_a_row():
    values = ["# note", "a;b;c", "sep=;", "", None, "s", "x\ty"]
    write("in.parquet", s=values)
    sql("CREATE TABLE t USING csv AS SELECT * FROM 'in.parquet'")
    assert sql("SELECT * FROM t") == [(value,) for value in values]


def test_every_type_is_kept():
    table = all_types(50)
    write("in.parquet", table)
    sql("CREATE TABLE t AS SELECT * FROM 'in.parquet'; INSERT INTO t SELECT * FROM 'in.parquet'")
    riffle("sql", "--warehouse", "wh", "-e", "SELECT * FROM t", "-o", "out.parquet")
    riffle("convert", "in.parquet", "in.parquet", "-o", "twice.parquet")
    assert read("out.parquet").schema == read("twice.parquet").schema
    assert spelt(read("out.parquet")) == spelt(read("in.parquet")) * 2


def test_forms_of_insert():
    assert sql(
        """CREATE TABLE t (a INT, b STRING DEFAULT 'none', s STRUCT<x: INT, y: INT>, p INT)
        USING parquet PARTITIONED BY (p);
        INSERT INTO t VALUES (1.7, 5, named_struct('y', 1, 'x', 2), 1);
        INSERT INTO TABLE t (p, A) VALUES (1, 2);
        INSERT INTO t BY NAME SELECT named_struct('y', 1, 'x', 2) AS s, 3 AS a;
        INSERT INTO t PARTITION (p = '2') VALUES (4, DEFAULT, NULL);
        WITH w AS (SELECT 5 AS a) INSERT INTO IDENTIFIER(:name) PARTITION (p = :p) (a) TABLE w;
        SELECT * FROM t ORDER BY a""",
        "--param=name=t",
        "--param=p=3",
    ) == [
        (1, "5", {"x": 1, "y": 2}, 1),
        (2, "none", None, 1),
        (3, "none", {"x": 2, "y": 1}, None),
        (4, "none", None, 2),
        (5, "none", None, 3),
    ]


@pytest.mark.parametrize(
    "script, message",
    [
        ("INSERT INTO sales VALUES ('1', 1, 'a')", 'cannot store STRING in the column "id"'),
        ("INSERT INTO sales VALUES (true, 1, 'a')", "cannot store BOOLEAN"),
        ("INSERT INTO sales VALUES (1, 1, array(1))", "cannot store ARRAY<INT>"),
        ("INSERT INTO sales VALUES (1, 3000000000, 'a')", "3000000000"),
        ("INSERT INTO sales VALUES (1, 2)", "takes 3: id, year, site"),
        ("INSERT INTO sales (id, ID) VALUES (1, 2)", "given twice"),
        ("INSERT INTO sales BY NAME SELECT 1 AS yeer", 'did you mean "year"'),
        ("INSERT INTO sales PARTITION (id = 1) VALUES (1, 'a')", 'not partitioned by "id"'),
        ("INSERT INTO sales PARTITION (year = 'x') VALUES (1, 'a')", "'x'"),
        ("INSERT OVERWRITE sales SELECT 1 / (id - 4), year, site FROM sales", "zero"),
        ("INSERT INTO sails VALUES (1)", 'did you mean "sales"'),
        ("INSERT INTO v VALUES (1)", "is a view"),
        ("CREATE TABLE sales (a INT)", "already exists"),
        ("CREATE OR REPLACE VIEW sales AS SELECT 1", "already exists"),
        ("CREATE OR REPLACE TABLE sales AS SELECT raise_error('stop')", "stop"),
        ("CREATE TABLE t (a INT) AS SELECT 1", "takes its columns"),
        ("CREATE TABLE t", "needs columns"),
        ("CREATE TABLE t (a INT, A INT)", "two columns"),
        ("CREATE TABLE t (a INT) USING delta", 'unknown format "delta"'),
        ("CREATE TABLE t (a INT) USING csv OPTIONS (seperator ';')", "seperator"),
        ("CREATE TABLE t (a INT) PARTITIONED BY (a)", "all columns"),
        ("CREATE TABLE t (a INT, d DATE) PARTITIONED BY (days(d))", "not supported"),
        ("CREATE TABLE t (a INT) CLUSTERED BY (a) INTO 0 BUCKETS", "from 1 to 100000"),
        ("CREATE TABLE t (a INT) CLUSTERED BY (b) INTO 2 BUCKETS", 'no column "b"'),
        ("CREATE TABLE t (a INT DEFAULT 'x')", "cannot store STRING"),
        ("CREATE TABLE t (a INT) LOCATION 's3://bucket/t'", "not a path"),
        ("CREATE TABLE t LOCATION 'missing'", "missing"),
        ("CREATE TABLE other.t (a INT)", "only database is default"),
        ("CREATE TEMP VIEW x AS SELECT 1; CREATE VIEW w AS TABLE x", "temporary view"),
        ("CREATE TEMP FUNCTION f() RETURN 1; CREATE VIEW w AS SELECT f()", "temporary function"),
        ("CREATE VIEW w AS SELECT :p", "parameter"),
        ("CREATE OR REPLACE VIEW v AS SELECT * FROM v", "would read itself"),
        ("DROP TABLE v", "write DROP VIEW"),
        ("DROP VIEW sales", "write DROP TABLE"),
        ("DROP TABLE t", 'no table "t"'),
        ("ALTER TABLE sales RENAME TO v", "already exists"),
        ("ALTER TABLE sales ADD COLUMN ID INT", "two columns"),
        ("ALTER TABLE sales DROP COLUMN id", "not supported"),
        ("SHOW PARTITIONS v", "not partitioned"),
    ],
)
def test_a_refused_statement_changes_nothing(script, message):
    sql(SALES + "CREATE VIEW v AS SELECT id FROM sales")
    assert message in refusal(script)


@pytest.mark.parametrize(
    "name", ["../x", "..", "/tmp/x", "a/b", ".x", "_catalog.json", "", "x" * 300]
)
def test_a_name_cannot_leave_the_warehouse(name):
    sql(SALES)
    for script in [f"CREATE TABLE `{name}` (a INT)", f"ALTER TABLE sales RENAME TO `{name}`"]:
        assert "cannot name a saved table" in refusal(script)
    assert "no table" in refusal(f"DROP TABLE `{name}`")
    assert os.listdir() == ["wh"]


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize(
    "mode, target, rows, ids",
    [
        ("static", "", "VALUES (9, 2020, 'a')", [9]),
        ("static", "PARTITION (year = 2020)", "VALUES (9, 'c')", [3, 4, 9]),
        ("static", "PARTITION (year = 2020, site)", "SELECT 9, 'c' WHERE false", [3, 4]),
        ("static", "PARTITION (year = NULL, site = '007')", "VALUES (9)", [1, 2, 3, 9]),
        ("static", "", "SELECT id + 10, year, site FROM sales WHERE year = 2020", [11, 12]),
        ("dynamic", "", "VALUES (9, 2020, 'a'), (8, 2022, 'a')", [2, 3, 4, 8, 9]),
        ("dynamic", "PARTITION (year = 2020)", "VALUES (9, 'b')", [1, 3, 4, 9]),
        ("dynamic", "", "SELECT * FROM sales WHERE false", [1, 2, 3, 4]),
        ("dynamic", "PARTITION (year = 2020, site = 'a')", "SELECT 1 WHERE false", [2, 3, 4]),
    ],
)
def test_insert_overwrite(ranks, mode, target, rows, ids):
    setting = f"SET spark.sql.sources.partitionOverwriteMode = {mode.upper()}"
    script = f"{SALES} {setting}; INSERT OVERWRITE TABLE sales {target} {rows}; {ALL_SALES}"
    assert [row[0] for row in sql(script, ranks=ranks)] == ids
    assert sorted(read("wh/sales")["id"].to_pylist()) == ids
    assert all(parts(folder) for folder in Path("wh/sales").rglob("*=*"))


def test_external_tables_keep_their_files():
    write("data.parquet/month=01/a.parquet", id=[1])
    write("data.parquet/month=02/a.parquet", id=[2])
    sql("""CREATE TABLE found LOCATION 'data.parquet';
        CREATE TABLE typed (id BIGINT, month INT) USING parquet LOCATION 'data.parquet'""")
    assert sql("TABLE found; TABLE typed") == [(1, "01"), (2, "02"), (1, 1), (2, 2)]
    sql("INSERT OVERWRITE typed PARTITION (month = 1) VALUES (3); INSERT INTO typed VALUES (4, 4)")
    write("data.parquet/month=5/a.parquet", id=[5])
    assert sql("MSCK REPAIR TABLE typed; SELECT id FROM typed ORDER BY id") == [
        (2,),
        (3,),
        (4,),
        (5,),
    ]
    assert "external" in refusal("TRUNCATE TABLE typed")
    assert "not empty" in refusal("CREATE TABLE t LOCATION 'data.parquet' AS SELECT 1")
    assert "has folders for month" in refusal(
        "CREATE TABLE t (id INT, day INT) PARTITIONED BY (day) LOCATION 'data.parquet'"
    )
    files = sorted(Path("data.parquet").rglob("*"))
    sql("CREATE OR REPLACE TABLE found AS SELECT 1; DROP TABLE found; DROP TABLE typed PURGE")
    assert sorted(Path("data.parquet").rglob("*")) == files and entries() == ["_catalog.json"]


def test_files_that_are_not_a_managed_tables_own_are_never_deleted():
    write("wh/old/a.parquet", id=[1])
    assert "not empty" in refusal("CREATE OR REPLACE TABLE old AS SELECT 2 AS id")
    sql(SALES + "CREATE TABLE part LOCATION 'wh/sales/year=2020'")
    for script in ["DROP TABLE sales", "CREATE OR REPLACE TABLE sales (a INT)"]:
        assert "would lose its files" in refusal(script)
    sql("DROP TABLE part")
    assert "in the way" in refusal("ALTER TABLE sales RENAME TO old")
    assert sql("CREATE TABLE old LOCATION 'wh/old'; TABLE old; DROP TABLE old") == [(1,)]
    assert Path("wh/old/a.parquet").exists()


@pytest.mark.parametrize("text", ["1,x\n2,y\n", "ID,name\n1,x\n2,y\n"])
def test_external_text_is_read_with_or_without_a_header(text):
    Path("in.csv").write_text(text)
    script = "CREATE TABLE t (id BIGINT, name STRING) USING csv LOCATION 'in.csv'; TABLE t"
    assert sql(script) == [(1, "x"), (2, "y")]
    assert "not a folder" in refusal("INSERT INTO t VALUES (3, 'z')")


def test_views(monkeypatch):
    write("names.parquet", id=[1, 2], name=["one", "two"])
    sql(f"""{SALES} CREATE VIEW everything AS SELECT * FROM sales;
        CREATE VIEW named (k, word) AS SELECT id, name FROM everything
            JOIN 'names.parquet' USING (id);
        CREATE VIEW IF NOT EXISTS named AS SELECT 1; ALTER TABLE sales ADD COLUMNS (more INT)""")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert sql(
        """CREATE TEMP VIEW sales AS SELECT 9 AS id; TABLE sales; SELECT * FROM named ORDER BY k;
        SELECT * FROM everything WHERE id = 3; DROP VIEW sales; SELECT count(*) FROM sales;
        CREATE OR REPLACE VIEW named AS SELECT 5; TABLE named""",
        warehouse="../wh",
    ) == [(9,), (1, "one"), (2, "two"), (3, 2021, "a"), (4,), (5,)]


def test_descriptions():
    sql(SALES + "CREATE VIEW v AS SELECT id FROM sales")
    keys = [("year", "int", None), ("site", "string", None)]
    heading = [("# Partition Information", "", ""), ("# col_name", "data_type", "comment")]
    assert sql("DESCRIBE sales") == [("id", "bigint", "key"), *keys, *heading, *keys]
    details = {row[0]: row[1] for row in sql("DESCRIBE TABLE EXTENDED sales")}
    assert (details["Type"], details["Provider"]) == ("MANAGED", "parquet")
    assert details["Location"] == os.path.abspath("wh/sales")
    view, temporary = ("default", "v", False), ("", "x", True)
    assert sql("CREATE TEMP VIEW x AS SELECT 1; SHOW TABLES; SHOW VIEWS") == [
        *[("default", "sales", False), view, temporary],
        *[view, temporary],
    ]
    assert sql("USE default; SHOW TABLES IN default LIKE 'v*'") == [view]
    assert sql("SHOW COLUMNS IN sales") == [("id",), ("year",), ("site",)]
    assert sql("SHOW PARTITIONS sales PARTITION (site = 'a')") == [
        ("year=2020/site=a",),
        ("year=2021/site=a",),
    ]


def test_show_create_table_makes_the_same_table():
    sql("""CREATE TABLE t (`a b` INT COMMENT 'it\\'s', k STRING DEFAULT 'x', p DATE) USING csv
        OPTIONS (sep '|') PARTITIONED BY (p) CLUSTERED BY (k) SORTED BY (`a b`) INTO 3 BUCKETS;
        ALTER TABLE t SET TBLPROPERTIES (owner = 'lab'); CREATE TABLE alike LIKE t""")
    [(statement,)] = sql("SHOW CREATE TABLE t")
    sql(statement, warehouse="other")
    ours, theirs = (
        json.loads(Path(w, "_catalog.json").read_text())["tables"] for w in ["wh", "other"]
    )
    assert ours["t"] | {"id": 0} == theirs["t"] | {"id": 0}
    assert ours["alike"] | {"id": 0, "properties": {"owner": "lab"}} == ours["t"] | {"id": 0}


def test_a_script_sees_its_own_changes():
    count = "SELECT count(*) FROM"
    assert sql(f"""{SALES} CACHE TABLE sales; {count} sales;
        ALTER TABLE sales DROP PARTITION (year = 2021); {count} sales;
        TRUNCATE TABLE sales PARTITION (site = 'b'); ALTER TABLE sales RENAME TO s; {count} s;
        CREATE OR REPLACE TABLE s AS SELECT sum(id) AS total FROM s; CACHE TABLE s; TABLE s;
        CREATE TABLE IF NOT EXISTS s AS SELECT raise_error('not run'); TRUNCATE TABLE s; {count} s;
        DROP TABLE s; DROP TABLE IF EXISTS s; SHOW TABLES""") == [(4,), (3,), (2,), (5,), (0,)]
    assert entries() == ["_catalog.json"]


def test_explain_changes_nothing():
    text = riffle(*words(f"{SALES} {ALL_SALES}; DROP TABLE sales"), "--explain")
    assert "write parquet to" in text and not Path("wh").exists()


def test_a_warehouse_can_be_copied_and_moved():
    write("wh/inside/a.parquet", id=[7])
    sql(SALES + "CREATE TABLE e LOCATION 'wh/inside'; CREATE VIEW v AS SELECT max(id) FROM sales")
    shutil.copytree("wh", "copy")
    os.rename("wh", "moved [1]")
    assert sql("INSERT INTO sales (id) VALUES (9); TABLE v", warehouse="copy/") == [(9,)]
    assert sql("DROP TABLE sales; TABLE e", warehouse="copy") == [(7,)]
    assert sql("TABLE v; TABLE e", warehouse="moved [1]") == [(4,), (7,)]


def test_a_missing_folder_is_not_an_empty_table():
    sql(SALES)
    shutil.rmtree("wh/sales")
    assert "wh/sales" in refusal("TABLE sales")
    assert sql("DROP TABLE sales; SHOW TABLES") == []


@pytest.mark.parametrize(
    "spoil, message",
    [
        (lambda text: "", "is damaged"),
        (lambda text: text[:-20], "is damaged"),
        (lambda text: "[" * 100_000, "is damaged"),
        (lambda text: text.replace('"version":1', '"version":2'), "format version 2"),
        (lambda text: text.replace("BIGINT", "BIGNIT"), 'in the table "sales", unknown type'),
        (lambda text: text.replace('"sales"', '"../sales"'), "cannot name a saved table"),
        (lambda text: text.replace('["year","site"]', "7"), '"partitioned_by" has the wrong type'),
    ],
)
def test_a_damaged_or_newer_catalog_is_refused(spoil, message):
    sql(SALES)
    catalog = Path("wh/_catalog.json")
    catalog.write_text(spoil(catalog.read_text()))
    for script, ranks in [("SHOW TABLES", 2), ("CREATE TABLE t (a INT)", None)]:
        error = refusal(script, ranks=ranks)
        assert message in error and "_catalog.json" in error


def test_a_catalog_of_version_1_is_read():
    write("wh/t/p=1/a.parquet", pa.table({"a": pa.array([5], pa.int32())}))
    columns = [{"name": "a", "type": "BIGINT"}, {"name": "p", "type": "STRING"}]
    table = dict(kind="managed", id="1", format="parquet", columns=columns, partitioned_by=["p"])
    Path("wh/_catalog.json").write_text(json.dumps({"version": 1, "tables": {"t": table}}))
    assert sql("TABLE t") == [(5, "1")]


def test_without_a_warehouse_nothing_runs():
    script = "INSERT OVERWRITE DIRECTORY 'out' SELECT 1; CREATE TABLE t AS SELECT 1"
    assert "--warehouse" in failure("sql", "-e", script)
    assert riffle("sql", "-e", "DROP TABLE IF EXISTS t") == ""
