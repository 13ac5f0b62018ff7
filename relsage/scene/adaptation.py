"""What an open-vocabulary detector has learned of some labels from a user's boxes."""

from typing import NamedTuple

import numpy as np

from relsage.arrays import Singles


class Adaptation(NamedTuple):
    """A relation model stores this, and the detector named in it uses it."""

    detector: str
    labels: list[str]
    weights: Singles  # [label, feature]: added to the log odds of that label's boxes

    def over(self, earlier: "Adaptation | None") -> "Adaptation":
        """With what an earlier one had learned of other labels."""
        if earlier is None or earlier.detector != self.detector:
            return self
        rows = dict(
            zip([*earlier.labels, *self.labels], [*earlier.weights, *self.weights], strict=True)
        )
        return Adaptation(self.detector, list(rows), np.array(list(rows.values())))
