"""Other ways to read a column: its blanks as a value, or its labels as their mean targets."""

import numpy as np

from tsselect._utils.jit import compiled


@compiled
def fill_blanks(values: np.ndarray, offsets: np.ndarray, value: float) -> None:
    """Blanks before the first value stay, unless they are no longer than later ones: a late start is no event."""
    for segment in range(len(offsets) - 1):
        x = values[offsets[segment] : offsets[segment + 1]]
        filled = np.flatnonzero(~np.isnan(x))
        if len(filled):
            longest = np.diff(np.append(filled, len(x))).max()
            for i in range(0 if filled[0] <= 2 * longest else filled[0], len(x)):
                x[i] = value if np.isnan(x[i]) else x[i]


@compiled
def mean_target_by_label(
    codes: np.ndarray, target: np.ndarray, offsets: np.ndarray, n_labels: int, out: np.ndarray
) -> None:
    total, count = np.zeros(n_labels), np.zeros(n_labels)
    owner = np.full(n_labels, -1)  # the segment that a label's sums belong to, which saves clearing them all
    for segment in range(len(offsets) - 1):
        for i in range(offsets[segment], offsets[segment + 1]):
            if np.isfinite(codes[i]) and np.isfinite(target[i]):
                label = int(codes[i])
                if owner[label] != segment:
                    owner[label] = segment
                    total[label] = 0.0
                    count[label] = 0.0
                total[label] += target[i]
                count[label] += 1
        for i in range(offsets[segment], offsets[segment + 1]):
            seen = np.isfinite(codes[i]) and owner[int(codes[i])] == segment
            out[i] = total[int(codes[i])] / count[int(codes[i])] if seen else np.nan
