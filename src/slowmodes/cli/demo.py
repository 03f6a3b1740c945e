"""`slowmodes demo`: simulate a system whose answer is known, and analyse it."""

from pathlib import Path
from typing import Annotated

from slowmodes.cli.inputs import option
from slowmodes.errors import one_of, whole_number


def demo(
    out: Annotated[Path | None, option("--out", "DIR", "Also write the results and the report here.")] = None,
    system: Annotated[
        str,
        option("--system", "NAME", "four-wells (default), double-well, muller-brown or ornstein-uhlenbeck."),
    ] = "four-wells",
    seed: Annotated[int, option("--seed", "N", "Default: 0.")] = 0,
) -> None:
    """Simulate diffusion in a model potential, analyse it, and compare with the exact answer."""
    import slowmodes as sm
    from slowmodes.analysis import tables
    from slowmodes.data.units import format_time
    from slowmodes.output import destination, names

    one_of("--system", system, *sm.systems.ALL)
    if out is not None:
        destination.check(out, names.ANALYSIS)
    chosen = sm.systems.ALL[system]
    result = sm.analyze(chosen.simulate(40_000, 10, seed=whole_number("--seed", seed, 0)), seed=seed)
    found, exact = tables.processes(result), chosen.exact().timescales
    rows = [[*row[:3], format_time(time, "ns")] for row, time in zip(found.rows, exact, strict=False)]
    title = f"Against the exact answer for {system}"
    print(
        result, tables.Table(title, ["process", "estimate", "90% interval", "exact"], rows).text(), sep="\n\n"
    )
    if out is not None:
        sm.write_results(result, out, command=f"slowmodes demo --system {system} --seed {seed}")
        print(f"\nReport: {out / 'report.html'}")
