"""Everything that an analysis writes."""

import json
import os
from contextlib import suppress
from pathlib import Path

from slowmodes.analysis.result import Analysis
from slowmodes.data.progress import track
from slowmodes.errors import InputError
from slowmodes.kinetics.representatives import Frames
from slowmodes.output import destination, names, report
from slowmodes.output.data_files import write_frame_list, write_frames, write_tables
from slowmodes.output.model_file import save
from slowmodes.output.plumed import to_plumed
from slowmodes.output.provenance import provenance


def write_results(
    result: Analysis, folder: str | os.PathLike[str], *, restarts: int = 0, command: str | None = None
) -> None:
    """Write the summary, the report, figures, tables, models and structures.

    Earlier results in `folder` are replaced only once the new ones are complete. Other files are left
    alone, and one that is in the way is an error.

    Args:
        restarts: how many frames of the least-sampled states to pick for new runs.
        command: the command line, for the record.
    """
    destination.check(Path(folder), names.ANALYSIS)
    with destination.replacing(Path(folder)) as new:
        record = provenance(result, command)
        summary = result.summary() | record
        (new / "summary.json").write_text(json.dumps(summary, indent=1, allow_nan=False) + "\n")
        (new / "models").mkdir()
        for name, model in (result.estimators | {"state_map": result.state_map}).items():
            save(model, new / "models" / f"{name}.npz")
        write_tables(result, new / "tables")
        write_frames(new / "frames", result.labels, result.slow_coordinates)
        _write_structures(result, new, restarts)
        _write_plumed(result, new / "plumed")
        report.write_report(result, record, new)


def _write_structures(result: Analysis, folder: Path, restarts: int) -> None:
    groups: dict[str, Frames] = {f"state{k}": frames for k, frames in enumerate(result.state_frames())}
    groups |= {f"process{k + 1}": result.frames_along(k) for k in range(len(result.timescales))}
    starts = result.restart_frames(restarts) if restarts else []
    groups |= {f"restart{k}": [frame] for k, frame in enumerate(starts)}
    write_frame_list(folder / "tables" / "structures.csv", result.data, groups)
    if result.data.featurizer is not None:
        from slowmodes.output.structures import write_structures

        for name, frames in track(groups.items(), "Writing structures", len(groups)):
            whole = name.startswith("restart")
            if frames:
                path = folder / "structures" / f"{name}.pdb"
                write_structures(result.data, frames, path, superpose=not whole, solvent=whole)


def _write_plumed(result: Analysis, folder: Path) -> None:
    tica = result.estimators["tica"]
    for name in ("tica", "kernel_tica"):
        with suppress(InputError, KeyError):  # not fitted, or PLUMED cannot compute these features
            text = to_plumed(result.data, *([tica] if name == "tica" else [tica, result.estimators[name]]))
            folder.mkdir(exist_ok=True)
            (folder / f"{name}.dat").write_text(text, encoding="utf-8")
