"""Draws slowdowns as bars on a logarithmic scale."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

from html import escape
from math import ceil, log10

from tables import show_ratio

COLOURS = ["#1a7f37", "#8c959f", "#bf8700"]
LEFT, DECADE, BAR, GAP, TOP = 150, 170, 12, 8, 46


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return (
        f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'
    )


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    size = f'width="{width:.1f}" height="{height}"'
    return f'<rect x="{x:.0f}" y="{y:.0f}" {size} fill="{colour}"/>'


def draw(series: dict[str, dict[str, float]]) -> str:
    """Takes each tool's ratios by workload. The first tool has every workload."""
    decades = ceil(log10(max(2, *(max(each.values()) for each in series.values()))))
    bars, y = [], TOP
    for workload in next(iter(series.values())):
        bars.append(text(LEFT - 8, y + BAR - 2, workload, "end"))
        for colour, ratios in zip(COLOURS, series.values(), strict=False):
            if ratio := ratios.get(workload):
                length = max(1, DECADE * log10(ratio))
                bars.append(box(LEFT, y, length, BAR - 1, colour))
                bars.append(text(LEFT + length + 4, y + BAR - 2, show_ratio(ratio)))
                y += BAR
        y += GAP

    width = LEFT + max(decades, 3) * DECADE + 50
    frame = [box(0, 0, width, y, "white")]
    for index, (colour, tool) in enumerate(zip(COLOURS, series, strict=False)):
        x = LEFT + index * DECADE
        frame += [box(x, 6, BAR, BAR, colour), text(x + BAR + 4, 16, tool)]
    for decade in range(decades + 1):
        x = LEFT + decade * DECADE
        frame.append(box(x, TOP - 6, 1, y - TOP, "#d0d7de"))
        frame.append(text(x, TOP - 10, f"{10**decade}x", "middle"))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {y}"',
            f' width="{width}" font-family="sans-serif" font-size="11">',
            "<title>Kernel time relative to the plain build</title>",
            *frame,
            *bars,
            "</svg>\n",
        ]
    )
