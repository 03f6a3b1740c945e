"""Kernel tICA as printed: equations (10) to (13) of the supplement, on the full Gram matrix."""

import numpy as np
from scipy import linalg

from slowmodes import limits
from slowmodes.arrays import Array
from slowmodes.data.chart import Chart
from slowmodes.data.passes import Pass
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import InputError
from slowmodes.tica.kernels import Kernel
from slowmodes.tica.model import KernelTICAModel


def dense_model(
    data: Trajectories, lag: int, chart: Chart, kernel: Kernel, eta: float, n: int
) -> KernelTICAModel:
    m = data.n_pairs(lag)
    limits.DENSE_KERNEL.check(2 * m)
    frames = np.concatenate(Pass(data).sum(lambda block: [block.frames]))
    runs = np.split(np.asarray(chart(frames), dtype=float), np.cumsum(data.lengths)[:-1])
    points = np.concatenate([run[:-lag] for run in runs] + [run[lag:] for run in runs])  # (10): X, then Y
    gram = kernel(points, points)
    means = gram.mean(axis=0)
    gram += means.mean() - means - means[:, None]  # (13)
    numerator = gram @ np.roll(gram, m, axis=0)  # (11): K R K
    denominator = gram @ gram.T  # (12)
    denominator[np.diag_indices(2 * m)] += eta
    try:
        values, beta = linalg.eigh(numerator, denominator, subset_by_index=[max(2 * m - n, 0), 2 * m - 1])
    except linalg.LinAlgError as error:
        raise InputError(
            f"KK + ηI is singular at eta={eta:g}. Use a larger eta, or solver='pivoted'."
        ) from error
    beta = beta[:, ::-1] - beta[:, ::-1].mean(axis=0)  # Σβ = 0 centres the kernel of a new frame
    components: Array = gram @ beta
    spread = components.std(axis=0)
    return KernelTICAModel(
        chart=chart,
        lag=lag,
        clock=data.clock,
        kernel=kernel,
        landmarks=points,
        coefficients=beta / spread,
        offset=means @ beta / spread,
        regularised=np.clip(values[::-1], -1, 1),
        autocorrelations=(components[:m] * components[m:]).mean(axis=0) / spread**2,
        eta=eta,
        stopped_by="dense",
    )
