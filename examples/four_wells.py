"""Four estimators on one simulation, against the exact answer. Writes four_wells.png."""

import matplotlib.pyplot as plt
import numpy as np

import slowmodes as sm

system = sm.systems.four_wells
data, exact = system.simulate(100_000), system.exact()
x = np.linspace(-1, 1, 400)

figure, ax = plt.subplots(layout="constrained")
truth = exact.eigenfunctions(x)[:, 0]
ax.plot(x, truth, "k", lw=5, alpha=0.2, label=f"exact: {exact.timescales[0]:.2f} ns")
for estimator in (sm.TICA(2), sm.KernelTICA(2), sm.GMTM(2, n_gaussians=8), sm.MSM(2, n_microstates=8)):
    slowest = estimator.fit(data).transform(x)[:, 0]
    label = f"{type(estimator).__name__}: {estimator.timescales_[0]:.2f} ns"
    ax.plot(x, slowest * np.sign(slowest @ truth), label=label)
ax.set(xlabel="x", ylabel="slowest eigenfunction")
ax.legend()
figure.savefig("four_wells.png")
