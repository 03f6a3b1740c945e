"""Kernels between frames."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from slowmodes.arrays import Array, scratch
from slowmodes.errors import InputError

RADIAL = ("gaussian", "laplacian", "matern32", "matern52")
NAMES = (*RADIAL, "polynomial", "linear", "rmsd")
# exp of less gives products that are subnormal, which slows BLAS a hundredfold.
_LEAST_EXPONENT = -200.0


@dataclass(frozen=True)
class Kernel:
    """With d the distance between x and z, and r = d / σ:

    gaussian: exp(−r² / 2)
    laplacian: exp(−r)
    matern32: (1 + √3 r) exp(−√3 r)
    matern52: (1 + √5 r + 5r² / 3) exp(−√5 r)
    polynomial: (1 + x·z / σ²)^degree
    linear: x·z
    rmsd: the Gaussian, with d the RMSD after superposition of frames that hold x, y, z for each atom
    a callable: k(X, Z), which returns a (len(X), len(Z)) array
    """

    form: str | Callable[[Array, Array], Array] = "gaussian"
    sigma: float = 1.0
    degree: int = 3

    @property
    def has_width(self) -> bool:
        return self.form in (*RADIAL, "polynomial", "rmsd")

    def __call__(self, x: Array, z: Array) -> Array:
        return self.against(z)(x).copy()

    def against(self, z: Array) -> Callable[[Array], Array]:
        """The function x ↦ k(x, z). Its result may be a buffer that the thread's next call reuses."""
        if callable(self.form):
            return partial(_custom, self.form, z)
        if self.form == "rmsd":
            return partial(_rmsd, z, self.sigma)
        if self.form == "laplacian":
            return partial(_laplacian, z, self.sigma)
        if self.form in ("linear", "polynomial"):
            return partial(_dot, z, self)
        # −r² / 2 is linear in (x, |x|², 1). Centring keeps the digits of data far from the origin.
        middle = z.mean(axis=0)
        z = z - middle
        coefficients = np.vstack([z.T, np.full(len(z), -0.5), -0.5 * (z**2).sum(axis=1)]) / self.sigma**2
        return partial(_radial, self.form, middle, coefficients)

    def diagonal(self, x: Array) -> Array:
        if self.form in (*RADIAL, "rmsd"):
            return np.ones(len(x))
        return np.concatenate([np.diag(self(x[i : i + 64], x[i : i + 64])) for i in range(0, len(x), 64)])


def rmsd(x: Array, z: Array) -> Array:
    """The RMSD after superposition between each row of x and each of z, (len(x), len(z))."""
    import mdtraj

    frames, references = (
        mdtraj.Trajectory(np.array(a, np.float32).reshape(len(a), -1, 3), None) for a in (x, z)
    )
    frames.center_coordinates()
    references.center_coordinates()
    each = [mdtraj.rmsd(frames, references, j, parallel=False, precentered=True) for j in range(len(z))]
    return np.array(each, dtype=float).T


def _radial(form: str, middle: Array, coefficients: Array, x: Array) -> Array:
    padded = np.ones((len(x), len(middle) + 2))
    centred = np.subtract(x, middle, out=padded[:, :-2])
    padded[:, -2] = np.einsum("ij,ij->i", centred, centred)
    exponent = np.matmul(padded, coefficients, out=scratch("kernel", len(x), coefficients.shape[1]))
    if form == "gaussian":
        return _exp(exponent)
    r = np.sqrt(np.maximum(exponent * (-6.0 if form == "matern32" else -10.0), 0))
    return (1 + r if form == "matern32" else 1 + r + r * r / 3) * _exp(-r)


def _laplacian(z: Array, sigma: float, x: Array) -> Array:
    # The cusp at d = 0 needs d itself: the root of a rounded d² has only half of the digits.
    from scipy.spatial.distance import cdist

    return _exp(cdist(x, z) / -sigma)


def _rmsd(z: Array, sigma: float, x: Array) -> Array:
    return _exp(np.ascontiguousarray(-0.5 * (rmsd(x, z) / sigma) ** 2))


def _dot(z: Array, kernel: Kernel, x: Array) -> Array:
    products = x @ z.T
    return products if kernel.form == "linear" else (1 + products / kernel.sigma**2) ** kernel.degree


def _custom(function: Callable[[Array, Array], Array], z: Array, x: Array) -> Array:
    values = np.array(function(np.asarray(x, dtype=float), z), dtype=float)
    if values.shape != (len(x), len(z)) or not np.isfinite(values).all():
        raise InputError(
            f"The kernel must return finite values of shape {(len(x), len(z))}; it gave shape {values.shape}."
        )
    return values


def _exp(exponent: Array) -> Array:
    return np.exp(np.maximum(exponent, _LEAST_EXPONENT, out=exponent), out=exponent)
