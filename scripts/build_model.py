"""Rebuild the bundled relation model from VRD's training annotations."""

import argparse
from pathlib import Path

from relsage.formats import stream_scenes
from relsage.relations import BUNDLED_MODEL, RelationModel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path, help="annotations_train.json from VRD")
    model = RelationModel()
    model.learn(stream_scenes(parser.parse_args().annotations))
    model.save(BUNDLED_MODEL, force=True)
    print(f"{model!r}, {BUNDLED_MODEL.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
