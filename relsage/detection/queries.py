"""OWL's embeddings of phrases. They are kept on disk: hundreds take seconds to work out."""

import hashlib
import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import torch
from huggingface_hub import cached_assets_path
from torch.nn import functional

from relsage.arrays import Singles
from relsage.detection.owl_towers import Towers
from relsage.errors import OutputError
from relsage.lexicon.everyday import everyday_names, everyday_things
from relsage.storage.output import write_file

# A bare word and a sentence make different mistakes; further sentences add nothing.
PROMPTS = ("{}", "a photo of a {}")


def phrase_queries(phrases: Sequence[str], towers: Towers) -> Singles:
    """A unit vector for each phrase. Only those of the everyday list are kept on disk."""
    everyday = [*everyday_things(), *everyday_names()]
    projection = towers.text_projection.detach().cpu().numpy()
    key = hashlib.sha256(repr((everyday, PROMPTS)).encode() + projection.tobytes()).hexdigest()
    file = None
    try:
        file = Path(cached_assets_path("relsage", "queries"), f"{key[:32]}.npz")
        with np.load(file) as stored:  # a zip, so that damage shows
            queries = stored["queries"]
    except (BadZipFile, EOFError, KeyError, OSError, ValueError):
        queries = _embedded(everyday, towers)
        np.savez(packed := io.BytesIO(), queries=queries)
        with suppress(OutputError):  # a cache that cannot be written only costs time
            if file:
                write_file(file, packed.getvalue(), force=True)
    known = dict(zip(everyday, queries, strict=True))
    if others := [phrase for phrase in phrases if phrase not in known]:
        known.update(zip(others, _embedded(others, towers), strict=True))
    return np.array([known[phrase] for phrase in phrases])


@torch.inference_mode()
def _embedded(phrases: Sequence[str], towers: Towers) -> Singles:
    readings = (towers.read(list(map(prompt.format, phrases))) for prompt in PROMPTS)
    vectors = [functional.normalize(each @ towers.text_projection.T) for each in readings]
    return functional.normalize(torch.stack(vectors).sum(dim=0)).cpu().numpy()
