"""A program: SVG in, PNG out. It runs apart, since a file can make resvg hang or crash."""

import re
import sys

from resvg_py import svg_to_bytes

ARGUMENT = r"((?:[^(),]|\((?:[^()]|\([^()]*\))*\))+)"  # of a CSS function


def older_css(svg: str) -> str:
    """Rewrites what resvg would drop or paint black: variables, newer colors, CSS's own forms."""
    variables = dict(reversed(re.findall(r'(--[\w-]+)\s*:\s*([^;}"<]+)', svg)))
    for _ in range(4):  # one may stand within another
        variable = rf"var\(\s*(--[\w-]+)\s*(?:,\s*{ARGUMENT})?\)"
        svg = re.sub(variable, lambda use: variables.get(use[1]) or use[2] or "inherit", svg)
        svg = re.sub(rf"light-dark\(\s*{ARGUMENT},{ARGUMENT}\)", r"\1", svg)
    svg = re.sub(r"\b(rgb|hsl|oklch|oklab|lch|lab)a?\(([-+\d\s.,/%deg]+)\)", _older_color, svg)
    svg = re.sub(r"(rotate|translate)\([^()]*\)", lambda step: re.sub("deg|px", "", step[0]), svg)
    return re.sub(r"\bbackground\s*:", "background-color:", svg)


def _older_color(color: re.Match[str]) -> str:
    space, parts = color[1], re.findall(r"[-+\d.]+%?", color[2])
    if space not in ("rgb", "hsl"):  # the gray of the same lightness
        scale = 100 if space.startswith("ok") and "%" not in parts[0] else 1
        space, parts[:3] = "rgb", [f"{float(parts[0].rstrip('%')) * scale}%"] * 3
    return f"{space}a({','.join(parts[:3] + [alpha.replace('%', 'e-2') for alpha in parts[3:]])})"


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    svg, fonts, name = older_css(sys.stdin.read()), sys.argv[1:], "DejaVu Sans"
    png = svg_to_bytes(svg, dpi=96, font_files=fonts, font_family=name, serif_family=name)
    sys.stdout.buffer.write(png)
