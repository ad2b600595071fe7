"""Windows over 30 million events: many small partitions, a few large ones, and a single one."""

from workloads import Workload


def window(name: str, columns: str) -> Workload:
    sql = f"SELECT {columns} FROM events"
    return Workload(name, ("events",), 1, f"sql --table events={{events}} -e '{sql}'", sql, None)


# No result depends on the order of ties.
WORKLOADS = [
    window(
        "window-number",
        "user_id, at_time,"
        " CAST(row_number() OVER (PARTITION BY user_id ORDER BY at_time) AS BIGINT) AS n",
    ),
    window(
        "window-rank",
        "user_id, amount, CAST(rank() OVER (PARTITION BY site ORDER BY amount) AS BIGINT) AS n",
    ),
    window(
        "window-lag",
        "site, at_time, lag(at_time) OVER (PARTITION BY site ORDER BY at_time) AS previous",
    ),
    window("window-running", "at_time, CAST(sum(user_id) OVER (ORDER BY at_time) AS BIGINT) AS n"),
    window(
        "window-moving",
        "site, at_time, max(amount)"
        " OVER (PARTITION BY site ORDER BY at_time, amount ROWS 100 PRECEDING) AS most",
    ),
]
