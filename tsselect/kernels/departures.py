"""Features against a reference level. Every cell of a table passes through here, so it is written to vectorise."""

import numpy as np

from tsselect._utils.jit import compiled

_ZERO, _ONE = np.float32(0), np.float32(1)
_SQRT_HALF_BITS, _MANTISSA = np.int32(0x3F3504F3), np.int32(0x007FFFFF)
_LARGEST = np.float32(1e18)  # its square is still finite
FAST = {"contract", "arcp", "afn", "nsz"}


@compiled(fastmath=FAST, error_model="numpy")
def _arcsinh_in_place(x: np.ndarray) -> None:
    """To single precision, by arithmetic alone: a call to the C library would keep the loop from vectorising."""
    for i in range(len(x)):
        size = min(abs(x[i]), _LARGEST)
        excess = np.float32(size + size * size / (_ONE + np.sqrt(_ONE + size * size)))
        bits = np.int32(np.float32(_ONE + excess).view(np.int32) - _SQRT_HALF_BITS)
        exponent = np.int32(bits >> np.int32(23))
        mantissa = np.int32(np.int32(bits & _MANTISSA) + _SQRT_HALF_BITS).view(np.float32)
        above = np.float32(excess if exponent == 0 else mantissa - _ONE)
        s = above / (np.float32(2) + above)  # log(1 + a) is twice the inverse hyperbolic tangent of this
        q = s * s
        series = np.float32(1 / 3) + q * (np.float32(1 / 5) + q * (np.float32(1 / 7) + q * np.float32(1 / 9)))
        value = np.float32(2) * s * (_ONE + q * series) + np.float32(exponent) * np.float32(np.log(2))
        x[i] = value if x[i] >= 0 else -value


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
    # A loop for each stage: within one loop, vector code would compute every branch.
    for i in range(len(out)):
        distance = np.float32((values[i] - level[i]) / unit[i])
        out[i] = distance if abs(distance) < _LARGEST else _ZERO
    if is_log:
        for i in range(len(out)):
            # The sinh of the difference between two arcsinh, in a form that does not cancel.
            b = np.float32(level[i] / unit[i])
            a = b + out[i]
            root_a, root_b = np.sqrt(_ONE + a * a), np.sqrt(_ONE + b * b)
            out[i] = out[i] * (root_b - b * (a + b) / (root_a + root_b)) if out[i] else _ZERO
        _arcsinh_in_place(out)
    inverse = np.float32(1 / deviation)
    for i in range(len(out)):
        out[i] *= inverse
    if is_damped:
        _arcsinh_in_place(out)
