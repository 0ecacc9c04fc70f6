"""Correlating a feature map with many 5x5 filters, as matrix products.

Down the columns this is Winograd's F(4, 5): 8 products give 4 rows of output, where the direct way needs 20.
"""

import numpy as np
from numba import njit

SIDE = 5
_ROWS_OUT, _ROWS_IN = 4, 8
_CELLS_AT_ONCE = 192  # keeps the operands of the products in the processor's cache
_QUICK_CHANNELS = 16


def _winograd_matrices() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The transforms of filters, of input and of output: polynomials evaluated at 7 points and at infinity."""

    def evaluation(terms: int) -> np.ndarray:
        return np.vstack([np.vander([0, 1, -1, 2, -2, 0.5, -0.5], terms, increasing=True), np.eye(terms)[-1]])

    return (
        evaluation(SIDE).astype(np.float32),
        np.ascontiguousarray(np.linalg.inv(evaluation(_ROWS_IN)).T, np.float32),
        np.ascontiguousarray(evaluation(_ROWS_OUT).T, np.float32),
    )


_FILTER, _INPUT, _OUTPUT = _winograd_matrices()


class FilterBank:
    """Filters of shape (count, 5, 5, channels), ready to be applied."""

    def __init__(self, filters: np.ndarray) -> None:
        rows = filters.reshape(len(filters), SIDE, -1).transpose(1, 0, 2)
        self._filters = np.tensordot(_FILTER, rows, 1).astype(np.float32, copy=False)

    def responses(self, features: np.ndarray, which: np.ndarray | None = None) -> np.ndarray:
        """(filters, rows - 4, columns - 4): each filter's score with its top-left cell at each place of the map.

        `which` names the filters to apply, if not all.
        """
        rows, columns, channels = features.shape
        filters = self._filters if which is None else self._filters.take(which, axis=1)
        out = np.empty((filters.shape[1], rows - SIDE + 1, columns - SIDE + 1), np.float32)
        strips = max(1, _CELLS_AT_ONCE // out.shape[2])
        for top in range(0, out.shape[1], strips * _ROWS_OUT):
            count = min(strips, -((top - out.shape[1]) // _ROWS_OUT))
            windows = _transform_input(features.reshape(rows, -1), top, count, channels)
            _transform_output(filters @ windows.transpose(0, 2, 1), out, top)
        return out


class QuickBank:
    """Nearly a `FilterBank`'s responses in half its time, from the mixtures of channels that the filters heed most."""

    def __init__(self, filters: np.ndarray, typical: np.ndarray) -> None:
        """`typical` is (cells, channels) of features, on which the error is made least."""
        cells = filters.reshape(-1, filters.shape[-1])
        spread = np.linalg.cholesky(typical.T @ typical.astype(float) + 1e-4 * np.eye(cells.shape[1]))
        whitened = cells @ spread
        heeded = np.linalg.eigh(whitened.T @ whitened)[1][:, -_QUICK_CHANNELS:]
        self._mixtures = np.linalg.solve(spread.T, heeded).astype(np.float32)
        self._bank = FilterBank((whitened @ heeded).reshape(*filters.shape[:-1], -1))

    def responses(self, features: np.ndarray) -> np.ndarray:
        mixed = features.reshape(-1, features.shape[2]) @ self._mixtures
        return self._bank.responses(mixed.reshape(*features.shape[:2], -1))


@njit(cache=True, nogil=True, fastmath=True)
def _transform_input(features: np.ndarray, top: int, strips: int, channels: int) -> np.ndarray:
    """(8, strips * output columns, 5 * channels): each transformed row, cut into its overlapping windows."""
    span = SIDE * channels
    columns = features.shape[1] // channels - SIDE + 1
    windows = np.empty((_ROWS_IN, strips * columns, span), np.float32)
    mixed = np.empty(features.shape[1], np.float32)
    for strip in range(strips):
        first = top + strip * _ROWS_OUT
        for k in range(_ROWS_IN):
            mixed[:] = 0
            for row in range(min(_ROWS_IN, len(features) - first)):
                weight, source = _INPUT[k, row], features[first + row]
                for i in range(len(mixed)):
                    mixed[i] += weight * source[i]
            for x in range(columns):
                window = windows[k, strip * columns + x]
                for i in range(span):
                    window[i] = mixed[np.uint64(x * channels + i)]
    return windows


@njit(cache=True, nogil=True, fastmath=True)
def _transform_output(products: np.ndarray, out: np.ndarray, top: int) -> None:
    filters, rows, columns = out.shape
    cells = products.shape[2]
    mixed = np.empty(cells, np.float32)
    for f in range(filters):
        for row in range(_ROWS_OUT):
            for i in range(cells):
                total = np.float32(0)
                for k in range(_ROWS_IN):
                    total += _OUTPUT[row, k] * products[k, f, i]
                mixed[i] = total
            for strip in range(cells // columns):
                y = np.uint64(top + strip * _ROWS_OUT + row)
                if y < rows:
                    for x in range(columns):
                        out[f, y, x] = mixed[np.uint64(strip * columns + x)]
