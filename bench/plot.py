"""Line charts above each other, as SVG."""

from collections.abc import Mapping, Sequence
from xml.sax.saxutils import escape

COLOURS = ("#999999", "#e69f00", "#009e73", "#0050c8")
LEFT, TOP, WIDTH, HEIGHT, GAP = 50, 70, 720, 120, 40

Panel = Mapping[str, Sequence[float]]  # a line's name: its values. Each panel has the same names.


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(content)}</text>'


def draw_panel(top: float, title: str, low: float, high: float, lines: Panel) -> list[str]:
    parts = [text(LEFT, top - 6, title),
             text(LEFT - 6, top + 10, f"{high:g}", 'text-anchor="end"'),
             text(LEFT - 6, top + HEIGHT, f"{low:g}", 'text-anchor="end"'),
             f'<path d="M{LEFT} {top}v{HEIGHT}h{WIDTH}" fill="none" stroke="black"/>']
    for colour, values in zip(COLOURS, lines.values()):
        points = " ".join(f"{LEFT + WIDTH * index / len(values):.0f},"
                          f"{top + HEIGHT * (high - min(value, high)) / (high - low):.0f}"
                          for index, value in enumerate(values))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}"/>')
    return parts


def draw(title: str, panels: Sequence[tuple[str, float, float, Panel]]) -> str:
    """Each panel comes with its title and the ends of its scale."""
    parts = ['<rect width="100%" height="100%" fill="white"/>', text(LEFT, 18, title)]
    for index, (colour, name) in enumerate(zip(COLOURS, panels[0][3])):
        parts.append(text(LEFT + 180 * index, 40, f"— {name}", f'fill="{colour}"'))
    for index, panel in enumerate(panels):
        parts += draw_panel(TOP + index * (HEIGHT + GAP), *panel)
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" font-family="sans-serif" font-size="13" '
        f'width="{LEFT + WIDTH + 20}" height="{TOP + len(panels) * (HEIGHT + GAP) - GAP + 15}">',
        *parts, "</svg>\n"])
