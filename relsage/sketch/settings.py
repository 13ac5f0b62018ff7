"""The `[sketch]` section of a config. The defaults are what measured best."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

Share = Annotated[float, Meta(ge=0, le=1)]


class Level(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One description of a drawing as parts. Every label has a pool for each level."""

    parts: Literal["whole", "shapes", "turned", "spots", "squares", "patches", "tree"] = "patches"
    """What a part is; docs/sketches.md describes each kind."""
    keep: Annotated[int, Meta(ge=1)] = 1_000_000
    """The labels that go on from here: the paper's K, Q and V."""
    share: Annotated[float, Meta(gt=0, le=100)] = 1.0
    """What this level's evidence is multiplied by."""
    size: Annotated[float, Meta(ge=0.5, le=8)] = 1.0
    """Of a spot or a patch; at 1, a drawing has 24 spots, and about six patches span it."""
    reach: Annotated[float, Meta(ge=0.25, le=8)] = 1.0
    """How far a part's surroundings go; at 1, about half the drawing."""
    tilted: bool = True
    """Whether the whole, spots and patches are also read tilted."""
    threshold: Share | None = None
    """In place of the settings' assimilation threshold."""


class SketchSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    levels: Annotated[tuple[Level, ...], Meta(min_length=1, max_length=8)] = (
        Level("whole", share=0.08, keep=50, tilted=False, threshold=0.92),
        Level("shapes", share=0.1, keep=15, threshold=0.84),
        Level("turned", share=0.24, keep=7, size=1.22, reach=1.3),
        Level("spots", share=0.18, keep=5, reach=0.5, tilted=False),
        Level("spots", share=0.4),
    )
    threshold: Share = 0.83
    """SAGE's assimilation threshold."""
    cutoff: Share = 0.5
    """A generalization states the facts that at least this share of its examples had."""

    stretch: Share = 0.35
    """How far a drawing is stretched toward being as tall as it is wide."""
    mirror: Share = 0.98
    """What a part's match counts for when read in a mirror; 0 never reads it so."""
    tilt: Annotated[float, Meta(ge=0, le=45)] = 18.0
    """Parts are also read turned by this many degrees each way."""

    cycles: bool = True
    sides: bool = False
    """The edges of a cycle are parts of the tree too."""
    textures: bool = True
    texture_members: Annotated[int, Meta(ge=2)] = 3
    """The fewest like edges or cycles that make a texture."""
    gap: Share = 0.15
    """The widest gap that is closed to make a cycle; a drawing is about 2 across."""
    near: Annotated[float, Meta(ge=0, le=4)] = 0.2
    """How far apart two parts of the tree may be and still be neighbors."""

    telling: Share = 0.4
    """How much an item's weight falls as other labels have parts like it."""
    rivals: Annotated[int, Meta(ge=1)] = 64
    """The other labels, for `telling`, are among so many that were learned first."""
    fairness: Share = 0.75
    """How fully weights make up for one label's having fewer examples than another."""
    running_total: bool = True
    """Labels are dropped by their evidence so far; if false, by the last level's alone."""
    ties_by_total: bool = True
    """Labels that one level leaves tied are dropped by their evidence so far, not by age."""
    count_parts: bool = False
    """Multiply a level's evidence by its number of parts, as the paper's Algorithm 1 is written."""
    count_distinct: bool = False
    """Multiply a level's evidence by the number of different items retrieved, as its text says."""

    sharpness: Annotated[float, Meta(gt=0, le=10_000)] = 42.0
    """Scores are a softmax of evidence times this, when each label has one example."""
    sharpening: Annotated[float, Meta(ge=0, le=10_000)] = 29.0
    """Added to the sharpness whenever the examples of each label grow e-fold."""
    own_standard: bool = True
    """Familiarity is measured against the model's own examples; if false, against Quick, Draw!."""
    unknown_below: Annotated[float, Meta(ge=0, le=2)] = 1.0
    """A drawing whose familiarity is lower is flagged as unknown."""
