"""Features against a reference level. Every cell of a table passes through here, so it is written to vectorise."""

import numpy as np

from tsselect._utils.jit import compiled

_ONE = np.float32(1)
_SQRT_HALF_BITS, _MANTISSA = np.int32(0x3F3504F3), np.int32(0x007FFFFF)
_LARGEST = np.float32(1e18)  # its square is still finite
FAST = {"contract", "arcp", "afn", "nsz"}


@compiled(fastmath=FAST, error_model="numpy", inline="always")
def _arcsinh(x: np.float32) -> np.float32:
    """To single precision, by arithmetic alone: a call to the C library would keep the loop from vectorising."""
    size = min(abs(x), _LARGEST)
    excess = np.float32(size + size * size / (_ONE + np.sqrt(_ONE + size * size)))
    bits = np.int32(np.float32(_ONE + excess).view(np.int32) - _SQRT_HALF_BITS)
    exponent = np.int32(bits >> np.int32(23))
    mantissa = np.int32(np.int32(bits & _MANTISSA) + _SQRT_HALF_BITS).view(np.float32)
    above = np.float32(excess if exponent == 0 else mantissa - _ONE)
    s = above / (np.float32(2) + above)  # log(1 + a) is twice the inverse hyperbolic tangent of this
    q = s * s
    series = _ONE + q * (np.float32(1 / 3) + q * (np.float32(1 / 5) + q * (np.float32(1 / 7) + q * np.float32(1 / 9))))
    value = np.float32(2) * s * series + np.float32(exponent) * np.float32(np.log(2))
    return value if x >= 0 else -value


@compiled(fastmath=FAST, error_model="numpy")
def departures(
    values: np.ndarray,
    level: np.ndarray,
    unit: np.ndarray,
    deviation: float,
    is_log: bool,
    is_damped: bool,
    out: np.ndarray,
) -> None:
    """What `Scale.to_model` gives, in single precision, and 0 where there is no value."""
    inverse = np.float32(1 / deviation)
    for i in range(len(out)):
        distance = np.float32((values[i] - level[i]) / unit[i])
        is_finite = abs(distance) < _LARGEST
        if is_log:
            # The sinh of the difference between two arcsinh, in a form that does not cancel.
            b = np.float32(level[i] / unit[i])
            a = b + distance
            root_a, root_b = np.sqrt(_ONE + a * a), np.sqrt(_ONE + b * b)
            distance = _arcsinh(distance * (root_b - b * (a + b) / (root_a + root_b)))
        distance *= inverse
        out[i] = (_arcsinh(distance) if is_damped else distance) if is_finite else 0
