"""What is timed: each job as riffle's arguments, as SQL and as a Polars query."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import polars as pl


@dataclass(frozen=True)
class Workload:
    name: str
    tables: tuple[str, ...]
    target: float
    riffle: str  # Arguments, with {table} for each input.
    sql: str
    polars: Callable[..., pl.LazyFrame] | None  # None where Polars cannot keep to the memory limit.
    order: tuple[str, ...] = ()
    partition_by: str | None = None
    memory: str | None = None


def sort(name: str, table: str, keys: str, target: float, memory: str | None = None) -> Workload:
    columns = tuple(keys.split(","))
    return Workload(
        name,
        (table,),
        target,
        f"sort {{{table}}} --by {keys}",
        f"SELECT * FROM {table} ORDER BY " + ", ".join(f"{key} NULLS FIRST" for key in columns),
        None if memory else lambda frame: frame.sort(columns),
        order=columns,
        memory=memory,
    )


def join(name: str, how: Literal["inner", "left"], key: str) -> Workload:
    return Workload(
        name,
        ("events", "users"),
        2,
        f"join {{events}} {{users}} --on {key}=id --how {how}",
        f"SELECT * FROM events {how} JOIN users ON {key} = id",
        lambda events, users: events.join(
            users, how=how, left_on=key, right_on="id", coalesce=False
        ),
    )


WORKLOADS = [
    sort("sort-records", "records", "time", 4),
    sort("sort-records-512MB", "records", "time", 4, memory="512MB"),
    sort("sort-events", "events", "site,hot_id,at_time", 2),
    sort("sort-gray", "gray", "k", 2),
    join("join-inner", "inner", "user_id"),
    join("join-skewed", "left", "hot_id"),
    Workload(
        "split-events",
        ("events",),
        2,
        "split {events} --by site",
        "SELECT * FROM events",
        lambda events: events,
        partition_by="site",
    ),
]
