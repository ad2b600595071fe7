"""Draws the wide set's speed-ups as an SVG: a line for each workload, a dot for each size."""

import math
from html import escape

Ratios = dict[str, float]  # By workload.
COLOURS = ["#d9822b", "#1f6fb5", "#3a9a5c"]
TICKS = [1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16]
LEFT, RIGHT, TOP, LINE = 150, 730, 56, 13


def x_of(ratio: float) -> str:
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return f"{LEFT + (RIGHT - LEFT) * min(max(share, 0), 1):.1f}"


def text(x: float | str, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def line(x1: float | str, y1: float, x2: float | str, y2: float, colour: str) -> str:
    return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{colour}"/>'


def dot(x: float | str, y: float, colour: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="3.5" fill="{colour}"/>'


def chart(series: dict[str, Ratios]) -> str:
    """The last series that has a workload decides its place."""
    latest = {name: ratio for ratios in series.values() for name, ratio in ratios.items()}
    places = {name: TOP + LINE * i for i, name in enumerate(sorted(latest, key=latest.__getitem__))}
    bottom = TOP + LINE * len(places)
    parts = [text(10, 18, "Speed-up over the faster of DuckDB and Polars", "start")]
    for name, y in places.items():
        parts += [line(LEFT, y, RIGHT, y, "#eee"), text(LEFT - 10, y + 4, name, "end")]
    for tick in TICKS:
        parts.append(
            line(x_of(tick), TOP - 10, x_of(tick), bottom, "#333" if tick == 1 else "#ccc")
        )
        parts.append(text(x_of(tick), TOP - 14, f"{tick:.2g}x", "middle"))
    for i, (label, ratios) in enumerate(series.items()):
        colour = COLOURS[i % len(COLOURS)]
        parts += [dot(340 + 140 * i, 14, colour), text(348 + 140 * i, 18, label, "start")]
        parts += [dot(x_of(ratio), places[name], colour) for name, ratio in ratios.items()]
    size = f'width="{RIGHT + 20}" height="{bottom + 6}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">'
    )
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
