import os
import sys
import time
from pathlib import Path

import pytest

# Last, or the benchmarks' tables.py would hide PyTables.
sys.path.append(str(Path(__file__).parents[1] / "bench"))

pytest.register_assert_rewrite("support", "faults")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def spark():
    from pyspark.sql import SparkSession  # Slow to load, and few files need it.

    os.environ.update(TZ="UTC", SPARK_LOCAL_IP="127.0.0.1")
    time.tzset()
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    session = builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
    yield session
    session.stop()
