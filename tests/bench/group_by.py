"""Grouping 30 million events into about 10 million groups."""

import polars as pl
from workloads import Workload

SQL = (
    "SELECT user_id, count(*) AS n, max(amount) AS most, min(at_time) AS earliest"
    " FROM events GROUP BY user_id"
)

WORKLOADS = [
    Workload(
        "group-events",
        ("events",),
        2,
        f"sql --table events={{events}} -e '{SQL}'",
        SQL,
        lambda events: events.group_by("user_id").agg(
            n=pl.len().cast(pl.Int64), most=pl.max("amount"), earliest=pl.min("at_time")
        ),
    )
]
