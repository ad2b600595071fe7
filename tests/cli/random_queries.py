"""Seeded tables and queries whose results are the same in Spark's dialect and in DuckDB's."""

import random
from decimal import Decimal

import pyarrow as pa

NUMBER, TEXT = "number", "text"
TABLE_ROWS = {"vacant": 0, "single": 1, "few": 5, "dozen": 12, "many": 40, "dense": 9}
TABLE_WEIGHTS = [1, 1, 5, 6, 4, 3]
COLUMNS = {"id": NUMBER, "a": NUMBER, "b": NUMBER, "c": NUMBER, "d": NUMBER, "s": TEXT}
WORDS = ["", "a", "ab", "b", "ba", "é", "a rather longer text"]
COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]
JOINS = ["JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "SEMI JOIN",
         "ANTI JOIN"]  # fmt: skip
SET_OPERATIONS = ["UNION", "UNION ALL", "UNION ALL", "INTERSECT", "EXCEPT", "INTERSECT ALL",
                  "EXCEPT ALL"]  # fmt: skip
FRAMES = ["", "", "ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING", "ROWS UNBOUNDED PRECEDING",
          "ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING"]  # fmt: skip


def make_table(name, seed):
    """Numbers are halves, so that sums are exact in every type. Only `dense` has no NULLs."""
    rng = random.Random(f"{name} {seed}")
    rows = TABLE_ROWS[name]

    def column(values, kind):
        nulls = 0 if name == "dense" else 0.2
        return pa.array(
            [None if rng.random() < nulls else rng.choice(values) for _ in range(rows)], kind
        )

    return pa.table(
        {
            "id": pa.array(rng.sample(range(rows), rows), pa.int32()),
            "a": column(range(5), pa.int32()),
            "b": column(range(-1, 8), pa.int64()),
            "c": column([Decimal(n) / 2 for n in range(8)], pa.decimal128(9, 1)),
            "d": column([n / 2 for n in range(8)], pa.float64()),
            "s": column(WORDS, pa.string()),
        }
    )


class Generator:
    """Writes one query. A scope is a list of (column, kind); `outer` is the enclosing queries'."""

    def __init__(self, seed, for_duckdb):
        self.rng = random.Random(seed)
        self.for_duckdb = for_duckdb
        self.aliases = 0
        self.views = []

    def statement(self):
        depth = self.rng.choice([1, 2, 2, 3])
        definitions = []
        while self.chance(0.2):
            kinds = self.kinds()
            definitions.append(f"w{len(self.views)} AS ({self.query(kinds, [], 1)})")
            self.views.append(kinds)
        prefix = f"WITH {', '.join(definitions)} " if definitions else ""
        if self.chance(0.25):
            return prefix + self.lateral(min(depth, 2))
        return prefix + self.query(self.kinds(), [], depth)

    def lateral(self, depth):
        """DuckDB runs it once for each value, since it cannot correlate all kinds of join."""
        body = self.query(self.kinds(), [("o.k", NUMBER)], depth)
        values = [f"CAST({value} AS INT)" for value in (0, 1, 1, 3, "NULL")]
        each = f"SELECT o.k AS k, l.* FROM {{}} ({body}) l"
        if self.for_duckdb:
            return " UNION ALL ".join(each.format("").replace("o.k", value) for value in values)
        return each.format(f"VALUES ({'), ('.join(values)}) AS o(k), LATERAL")

    def chance(self, share):
        return self.rng.random() < share

    def pick(self, *choices):
        return self.rng.choice(choices)

    def kind(self):
        return TEXT if self.chance(0.2) else NUMBER

    def kinds(self):
        return [NUMBER] + [self.kind() for _ in range(self.rng.randrange(3))]

    def alias(self):
        self.aliases += 1
        return f"t{self.aliases}"

    # Expressions

    def literal(self, kind):
        return str(self.rng.randrange(6)) if kind == NUMBER else f"'{self.pick(*WORDS)}'"

    def column(self, kind, scope):
        names = [name for name, own in scope if own == kind]
        return self.pick(*names) if names else self.literal(kind)

    def value(self, kind, scope):
        if self.chance(0.75):
            return self.column(kind, scope)
        first, second = (
            self.value(kind, scope),
            self.pick(self.literal(kind), self.column(kind, scope)),
        )
        if self.chance(0.5):
            operator = self.pick("+", "-") if kind == NUMBER else "||"
            return f"({first} {operator} {second})"
        otherwise = self.pick("", f"ELSE {second}")
        return self.pick(
            second,
            f"coalesce({first}, {second})",
            f"nullif({first}, {second})",
            f"CASE WHEN {self.comparison(scope)} THEN {first} {otherwise} END",
        )

    def comparison(self, scope):
        kind = self.kind()
        value = self.column(kind, scope)
        negation = self.pick("", "NOT ")
        candidate = self.literal(kind) if self.chance(0.7) else self.pick("NULL", value)
        if kind == NUMBER and self.chance(0.1):
            return f"7 % ({value} + 0.25) > 1"
        return self.pick(
            f"{value} {self.pick(*COMPARISONS)} {self.literal(kind)}",
            f"{value} {self.pick(*COMPARISONS)} {self.literal(kind)}",
            f"{value} {self.pick(*COMPARISONS)} {self.column(kind, scope)}",
            f"{value} IS {negation}NULL",
            f"{value} {negation}IN ({self.literal(kind)}, {candidate})",
            f"{value} {negation}BETWEEN {self.literal(kind)} AND {self.column(kind, scope)}",
        )

    def link(self, left, right):
        """A condition between two scopes, most often an equality."""
        kind = self.kind()
        operator = "=" if self.chance(0.7) else self.pick(*COMPARISONS)
        link = f"{self.value(kind, left)} {operator} {self.value(kind, right)}"
        if self.chance(0.3):
            more = self.link(left, right) if self.chance(0.5) else self.comparison(left + right)
            return f"({link} {self.pick('AND', 'AND', 'OR')} {more})"
        return link

    def condition(self, scope, depth):
        if self.chance(0.3):
            first, second = self.condition(scope, depth), self.condition(scope, 0)
            negation = "NOT " if depth == 0 and self.chance(0.25) else ""
            return f"{negation}({first} {self.pick('AND', 'OR')} {second})"
        if depth == 0 or self.chance(0.3):
            return self.comparison(scope)
        negation = self.pick("", "NOT ")
        form = self.pick("exists", "in", "scalar")
        if form == "exists":
            return f"{negation}EXISTS ({self.query([NUMBER], scope, depth - 1)})"
        if form == "in":
            return self.membership(scope, depth, negation)
        kind = self.kind()
        return (
            f"{self.value(kind, scope)} {self.pick(*COMPARISONS)} {self.scalar(kind, scope, depth)}"
        )

    def membership(self, scope, depth, negation):
        kinds = [self.kind() for _ in range(self.pick(1, 1, 1, 2, 2, 4))]
        needles = [self.value(kind, scope) for kind in kinds]
        rows = self.query(kinds, self.pick([], scope), depth - 1)
        alias = self.alias()
        if not self.for_duckdb:
            return f"({', '.join(needles)}) {negation}IN ({rows})"
        # DuckDB's IN compares several columns as one value, in which NULL equals NULL.
        test = "IS NOT FALSE" if negation else "IS TRUE"
        terms = " AND ".join(
            f"({needle} = {alias}.c{i}) {test}" for i, needle in enumerate(needles)
        )
        return f"{negation}EXISTS (SELECT 1 FROM ({rows}) {alias} WHERE {terms})"

    def scalar(self, kind, scope, depth):
        outer = scope if self.chance(0.8) else []
        if self.chance(0.15):
            alias = self.alias()
            key = f"{alias}.id = {self.value(NUMBER, outer)}"
            return f"(SELECT {alias}.{'s' if kind == TEXT else 'b'} FROM dozen {alias} WHERE {key})"
        rows, own = self.rows(outer, depth - 1)
        if self.chance(0.25):
            first = f"ORDER BY c0 {self.direction()} LIMIT 1"
            return f"(SELECT {self.value(kind, own)} AS c0 {rows} {first})"
        value = self.aggregate(kind, own)
        if self.chance(0.2):
            value = f"coalesce({value}, {self.value(kind, outer)})"
        having = f" HAVING count(*) {self.pick('<', '>')} 1" if self.chance(0.15) else ""
        return f"(SELECT {value} {rows}{having})"

    def aggregate(self, kind, scope, in_window=False):
        name = (
            self.pick("min", "max")
            if kind == TEXT
            else self.pick("min", "max", "sum", "count", "count")
        )
        argument = self.column(kind, scope)
        if name == "count" and self.chance(0.5):
            argument = "*"
        elif self.chance(0.15) and not in_window:
            argument = f"DISTINCT {argument}"
        only = (
            f" FILTER (WHERE {self.comparison(scope)})"
            if self.chance(0.1) and not in_window
            else ""
        )
        return f"{name}({argument}){only}"

    def direction(self):
        return f"{self.pick('ASC', 'DESC')} NULLS {self.pick('FIRST', 'LAST')}"

    def window(self, kind, scope):
        partition = f"PARTITION BY {self.pick(*scope)[0]}" if self.chance(0.7) else ""
        order = f"ORDER BY {self.pick(*scope)[0]} {self.direction()}"
        if kind == NUMBER and self.chance(0.4):
            return f"{self.pick('rank', 'dense_rank')}() OVER ({partition} {order})"
        return f"{self.aggregate(kind, scope, True)} OVER ({partition} {self.pick('', order)})"

    def ordered_window(self, kind, scope):
        """Orders by all columns, so that rows that tie are alike."""
        partition = f"PARTITION BY {self.pick(*scope)[0]}" if self.chance(0.7) else ""
        order = ", ".join(f"{name} NULLS FIRST" for name, _ in scope)
        if self.chance(0.5):
            call = f"{self.pick('lag', 'lead')}({self.column(kind, scope)})"
            call = "row_number()" if kind == NUMBER and self.chance(0.5) else call
            return f"{call} OVER ({partition} ORDER BY {order})"
        frame = self.pick(*FRAMES)
        return f"{self.aggregate(kind, scope, True)} OVER ({partition} ORDER BY {order} {frame})"

    # Tables

    def table(self, outer, depth):
        alias = self.alias()
        if self.views and self.chance(0.5):
            number = self.rng.randrange(len(self.views))
            source, kinds = f"w{number}", self.views[number]
        elif (depth > 0 and self.chance(0.4)) or (outer and self.chance(0.15)):
            kinds = self.kinds()
            source = f"({self.query(kinds, self.pick([], outer), max(depth - 1, 0))})"
        else:
            (name,) = self.rng.choices(list(TABLE_ROWS), TABLE_WEIGHTS)
            return f"{name} {alias}", [
                (f"{alias}.{column}", kind) for column, kind in COLUMNS.items()
            ]
        return f"{source} {alias}", [(f"{alias}.c{i}", kind) for i, kind in enumerate(kinds)]

    def rows(self, outer, depth):
        """The FROM and WHERE clauses, and their columns."""
        text, scope = self.table(outer, depth)
        terms = []
        for _ in range(self.pick(0, 0, 1) if outer else self.pick(0, 0, 1, 1, 2, 3)):
            if depth > 0 and self.chance(0.15):
                kinds, alias = self.kinds(), self.alias()
                lateral = f"LATERAL ({self.query(kinds, scope, depth - 1)}) {alias}"
                text += f" {self.pick('JOIN', 'LEFT JOIN')} {lateral} ON true"
                scope = scope + [(f"{alias}.c{i}", kind) for i, kind in enumerate(kinds)]
                continue
            right, columns = self.table(outer, depth)
            link, join = self.link(scope, columns), self.pick("CROSS JOIN", *JOINS)
            if outer and self.chance(0.3):
                link += f" AND {self.link(self.pick(scope, columns), outer)}"
            if join == "CROSS JOIN":
                terms.append(link)
            text += f" {join} {right}" + ("" if join == "CROSS JOIN" else f" ON {link}")
            if join not in ("SEMI JOIN", "ANTI JOIN"):
                scope = scope + columns
        if outer and self.chance(0.9):
            terms.append(self.link(scope, outer))
        if self.chance(0.6 if depth else 0.3):
            terms.append(self.condition(scope + self.pick([], outer), depth))
        return f"FROM {text}" + (f" WHERE {' AND '.join(terms)}" if terms else ""), scope

    # Queries, whose columns are c0, c1...

    def query(self, kinds, outer, depth):
        if self.chance(0.12):
            first, second = self.select(kinds, outer, depth), self.select(kinds, outer, 0)
            text = f"({first}) {self.pick(*SET_OPERATIONS)} ({second})"
        else:
            text = self.select(kinds, outer, depth)
        if not self.chance(0.12):
            return text
        order = ", ".join(f"c{i} {self.direction()}" for i in range(len(kinds)))
        limit = self.pick("", "LIMIT 0", "LIMIT 1", "LIMIT 3", "LIMIT 3", "LIMIT 4 OFFSET 2")
        return f"{text} ORDER BY {order} {limit}"

    def select(self, kinds, outer, depth):
        rows, scope = self.rows(outer, depth)
        form = self.pick("plain", "plain", "plain", "grouped", "grouped", "window")
        if form == "grouped":
            keys = self.rng.sample(scope, min(len(scope), self.pick(0, 1, 1, 2)))
            values = [self.aggregate(kinds[0], scope)] + [
                self.value(kind, keys) if self.chance(0.6) else self.aggregate(kind, scope)
                for kind in kinds[1:]
            ]
            if len(set(kinds)) == 1:
                self.rng.shuffle(values)
            names = ", ".join(name for name, _ in keys)
            if keys:
                rows += (
                    f" GROUP BY {self.pick(*[names] * 5, f'ROLLUP ({names})', f'CUBE ({names})')}"
                )
            if self.chance(0.25) or (keys and rows.endswith(")")):
                # Only DuckDB has a grand total of no rows.
                rows += f" HAVING count(*) > {self.pick(0, 0, 1, 2)}"
        elif form == "window":
            values = [self.value(kind, scope) for kind in kinds[:-1]]
            values.append(self.pick(self.window, self.ordered_window)(kinds[-1], scope))
        else:
            values = [self.output(kind, scope + self.pick([], [], outer), depth) for kind in kinds]
        columns = ", ".join(f"{value} AS c{i}" for i, value in enumerate(values))
        return f"SELECT {'DISTINCT ' if self.chance(0.1) else ''}{columns} {rows}"

    def output(self, kind, scope, depth):
        if depth == 0 or self.chance(0.75):
            return self.value(kind, scope)
        if self.chance(0.6):
            return self.scalar(kind, scope, depth)
        results = self.literal(kind), self.value(kind, scope)
        return f"CASE WHEN {self.condition(scope, depth)} THEN {results[0]} ELSE {results[1]} END"
