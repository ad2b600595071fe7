"""Records Spark's results as golden cases: record.py TOPIC FILE.sql

In the file, each case begins with a line `-- name`, or `-- name ordered` if the order of its rows
counts. Statements end with `;` and a line break. A case replaces the topic's one of the same name.
Without a file, the topic's cases are recorded again.
"""

import json
import re
import sys
from pathlib import Path

import golden
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession


def start_spark():
    settings = {
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.adaptive.enabled": "false",
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    for table in golden.TABLES:
        spark.read.parquet(str(table)).createOrReplaceTempView(table.name)
    return spark


def result_of(spark, sql):
    """The columns and rows of a script's last statement, or its error class and message."""
    statements = sql.split(";\n")
    if len(statements) > 1:
        spark = spark.newSession()
        for table in golden.TABLES:
            if table.name in sql:
                spark.read.parquet(str(table)).createOrReplaceTempView(table.name)
    try:
        for statement in statements:
            frame = spark.sql(statement)
        table = frame.toDF(*map(str, range(len(frame.columns)))).toArrow()
    except PySparkException as error:
        return {"error": error.getCondition() or "ERROR", "message": str(error)[:300]}
    types = [golden.type_name(kind) for kind in table.schema.types]
    columns = [list(pair) for pair in zip(frame.columns, types, strict=True)]
    return {"columns": columns, "rows": golden.rows_of(table)}


def parse(text):
    pieces = re.split(r"^-- (\S+)( ordered)?\n", text, flags=re.MULTILINE)[1:]
    return [
        {"name": name, "sql": sql.strip().removesuffix(";"), "ordered": bool(ordered)}
        for name, ordered, sql in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)
    ]


def record(ask, topic, text=None):
    cases = {case["name"]: case for case in golden.load(topic)}
    for case in list(cases.values()) if text is None else parse(text):
        result = ask(case["sql"])
        if "message" in result:
            print(f"{case['name']} fails: {result.pop('message')}")
        cases[case["name"]] = {key: case[key] for key in ("name", "sql", "ordered")} | result
    lines = [json.dumps(case, ensure_ascii=False) + "\n" for case in cases.values()]
    (golden.FOLDER / "cases" / f"{topic}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    session = start_spark()
    source = Path(sys.argv[2]).read_text() if len(sys.argv) > 2 else None
    record(lambda sql: result_of(session, sql), sys.argv[1], source)
