"""Numbers and words out of XML."""

import math
from xml.etree.ElementTree import Element

from relsage.errors import InputError


def text(element: Element, name: str) -> str:
    """An attribute, or else what a child holds; empty if there is neither."""
    return (element.get(name) or element.findtext(name) or "").strip()


def number(written: str, name: str) -> float:
    try:
        if math.isfinite(value := float(written)):
            return value
    except ValueError:
        pass
    raise InputError(f"{name} should be a number, not {written!r}")


def numbers(element: Element, *names: str) -> list[float]:
    return [number(text(element, name), name) for name in names]


def whole(element: Element, name: str) -> int:
    """0 if it is missing."""
    return round(number(text(element, name) or "0", name))
