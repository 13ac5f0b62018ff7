"""Settings from TOML: a bundled experiment by name, or a user's file by path."""

import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

from relsage.errors import InputError

Settings = TypeVar("Settings", bound=msgspec.Struct)

BUNDLED = Path(__file__).parent / "configs"
SECTIONS = ("detection", "relations", "sketch")


def read_config(config: str | Path | None, section: str, kind: type[Settings]) -> Settings:
    """The settings in one section of a config. Whatever it leaves out keeps its default."""
    if config is None:
        return kind()
    path = _locate(config)
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{config}: not a TOML config: {error}") from error
    if strays := sorted(tables.keys() - set(SECTIONS)):
        raise InputError(f"{config}: {strays[0]!r} is not a section ({', '.join(SECTIONS)})")
    try:
        return msgspec.convert(tables.get(section, {}), kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{config}: in [{section}]: {error}") from error


def _locate(config: str | Path) -> Path:
    if Path(config).is_file():
        return Path(config)
    bundled = {path.stem: path for path in sorted(BUNDLED.glob("*.toml"))}
    if str(config) in bundled:
        return bundled[str(config)]
    raise InputError(f"{config}: no such file, and no bundled config ({', '.join(bundled)})")
