"""Agreement among the human raters."""

import numpy as np

from judge.stats.alpha import Distance
from judge.stats.arrays import (
    Codes,
    Floats,
    Ratings,
    Values,
    ragged,
    relative_weights,
    weighted_mean,
)

_MOST_LEVELS = 11


def human_alpha(
    labels: Ratings,
    *,
    distance: Distance = "nominal",
    classes: int | None = None,
    probabilities: Values | None = None,
) -> float | None:
    """Ordinary Krippendorff's alpha over the items with two or more labels.

    None when there is no such item, or their labels never vary.
    """
    humans = ragged(labels, classes).present()
    shared = np.bincount(humans.owners, minlength=humans.items)[humans.owners] > 1
    values = humans.values[shared]
    levels = np.unique(values)
    if len(levels) < 2:
        return None
    item = np.unique(humans.owners[shared], return_inverse=True)[1]
    weights = relative_weights(probabilities, humans.items)[humans.owners[shared]]
    if len(levels) > _MOST_LEVELS and distance == "nominal" and classes is None:
        raise ValueError(f"{len(levels)} distinct labels are a scale: use interval distance")
    # Nominal distance is proportional to the squared difference of the classes' indicators.
    axes = [values] if distance == "interval" else (1.0 * (values == each) for each in levels)
    within, overall = np.sum([_variances(axis, item, weights) for axis in axes], axis=0)
    return float(1 - within / overall)


def _variances(values: Floats, item: Codes, weights: Floats) -> tuple[float, float]:
    """The variance within items, and overall. Interval alpha is one minus their ratio."""
    raters = np.bincount(item)
    deviations = values - (np.bincount(item, values) / raters)[item]
    within = weighted_mean(deviations**2 * (raters / (raters - 1))[item], weights)
    overall = weighted_mean((values - weighted_mean(values, weights)) ** 2, weights)
    return within, overall * len(values) / (len(values) - 1)
