"""Draws the suite's ratios as dots on a logarithmic scale, in SVG."""

import math
from html import escape

COLOURS = ["#c0392b", "#8a8a8a", "#1f6fc4"]
LEFT, RIGHT, TOP, ROW, WIDTH = 150, 20, 56, 16, 760
TICKS = [1, 3, 10, 30, 100, 300]


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.0f}" r="4" fill="{colour}"/>'


def draw(ratios: dict[str, dict[str, float]], builds: list[str]) -> str:
    shown = [row[build] for row in ratios.values() for build in builds if build in row] + TICKS
    least, greatest = min(shown) / 1.2, max(shown) * 1.2
    bottom = TOP + ROW * len(ratios)

    def place(ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * math.log(ratio / least, greatest / least)

    parts = [text(10, 16, "start", "Time over that of AVX2 intrinsics; less is better")]
    for index, (build, colour) in enumerate(zip(builds, COLOURS)):
        x = WIDTH - 90 * (index + 1)
        parts += [dot(x, 16, colour), text(x + 10, 16, "start", build)]
    for tick in TICKS:
        colour = "#333" if tick == 1 else "#ccc"
        parts.append(f'<path d="M{place(tick):.1f} {TOP - 10}V{bottom}" stroke="{colour}"/>')
        parts.append(text(place(tick), TOP - 20, "middle", str(tick)))
    for index, (name, row) in enumerate(ratios.items()):
        y = TOP + ROW * index
        parts += [f'<path d="M{LEFT} {y}H{WIDTH - RIGHT}" stroke="#eee"/>', text(LEFT - 8, y, "end", name)]
        parts += [dot(place(row[build]), y, colour) for build, colour in zip(builds, COLOURS) if build in row]

    size = f'width="{WIDTH}" height="{bottom + 8}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
