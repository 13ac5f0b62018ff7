"""What a model or a page may say of a file: enough to recognize it, and not where it lay."""

from pathlib import Path, PureWindowsPath


def file_name(path: str | Path) -> str:
    """Without folders, by either kind of slash, and without a URI's query."""
    text = str(path)
    address = text.partition("?")[0] if "://" in text else text
    name = address.replace("\\", "/").rpartition("/")[2]
    return name.encode(errors="backslashreplace").decode()


def name_to_share(path: str | Path) -> str:
    """A path that stays under the current folder is kept, and any other gives only its name."""
    parsed = PureWindowsPath(path)
    leads_elsewhere = parsed.anchor or {"..", "~"} & {*parsed.parts} or "://" in str(path)
    return file_name(path) if leads_elsewhere else str(path)
