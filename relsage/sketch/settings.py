"""The `[sketch]` section of a config. The defaults are what measured best."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

Share = Annotated[float, Meta(ge=0, le=1)]


class Level(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One description of a drawing as parts. Every label has a pool for each level."""

    parts: Literal["squares", "patches", "tree"] = "patches"
    """All squares of a grid, the patches of ink in them, or the decomposition tree's next layer."""
    keep: Annotated[int, Meta(ge=1)] = 1_000_000
    """The labels that go on from here: the paper's K, Q and V."""
    share: Annotated[float, Meta(gt=0, le=100)] = 1.0
    """What this level's evidence is multiplied by."""
    size: Annotated[float, Meta(ge=0.75, le=8)] = 1.0
    """Of a patch; at 1, about six span a drawing."""
    reach: Annotated[float, Meta(ge=0.25, le=8)] = 1.0
    """How far a patch's surroundings go; at 1, about half the drawing."""


class SketchSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    levels: Annotated[tuple[Level, ...], Meta(min_length=1, max_length=8)] = (
        Level("squares", size=1.2, reach=1.2, share=0.33, keep=40),
        Level("patches", size=1.0, reach=1.0, share=0.34, keep=10),
        Level("patches", size=0.8, reach=0.45, share=0.33),
    )
    threshold: Share = 0.84
    """SAGE's assimilation threshold."""
    cutoff: Share = 0.5
    """A generalization states the facts that at least this share of its examples had."""

    stretch: Share = 0.35
    """How far a drawing is stretched toward being as tall as it is wide."""
    mirror: Share = 0.98
    """What a patch's match counts for when read in a mirror; 0 never reads it so."""
    tilt: Annotated[float, Meta(ge=0, le=45)] = 15.0
    """Patches are also read turned by this many degrees each way."""

    cycles: bool = True
    textures: bool = True
    gap: Share = 0.15
    """The widest gap that is closed to make a cycle; a drawing is about 2 across."""

    telling: Share = 0.4
    """How much an item's weight falls as other labels have parts like it."""
    fairness: Share = 0.75
    """How fully weights make up for one label's having fewer examples than another."""
    running_total: bool = True
    """Labels are dropped by their evidence so far; if false, by the last level's alone."""
    count_distinct: bool = False
    """Multiply a level's evidence by the number of different items retrieved, as the paper does."""

    sharpness: Annotated[float, Meta(gt=0, le=10_000)] = 46.0
    """Scores are a softmax of evidence times this, when each label has one example."""
    sharpening: Annotated[float, Meta(ge=0, le=10_000)] = 38.0
    """Added to the sharpness whenever the examples of each label grow e-fold."""
    unknown_below: Annotated[float, Meta(ge=0, le=2)] = 1.0
    """A drawing whose familiarity is lower is flagged as unknown."""
