"""A made-up peptide or protein, with optional water, whose middle residue flips slowly between two states."""

from pathlib import Path

import mdtraj as md
import numpy as np

FLIP = 0.01  # the chance of a flip in each frame
TIMESCALE = -1 / np.log(1 - 2 * FLIP)  # frames
DT = 10.0  # ps


def peptide(n_residues=6, n_frames=200, *, n_waters=0, box=3.0, angles=(90, 90, 90), seed=0):
    """Heavy atoms of Ala-Ser-Ala-..., whole, in a box of edge `box` nm (or None), which it may outgrow.

    Bonds and angles are ideal and torsions are noisy. ψ of the middle residue has two states, and relaxes in
    `TIMESCALE` frames; nothing else has any memory. Atoms do not avoid each other.
    """
    rng = np.random.default_rng(seed)
    shape = np.random.default_rng(n_residues)  # the same fold in every run
    phi, psi, chi = (np.radians(mean + rng.normal(0, 6, (n_residues, n_frames))) for mean in (-75, 140, -60))
    psi[shape.random(n_residues) < 0.3] += np.pi
    psi[n_residues // 2] += np.pi * ((rng.integers(2) + np.cumsum(rng.random(n_frames) < FLIP)) % 2)

    top, xyz = md.Topology(), []
    chain = top.add_chain("A")
    n, ca, c = (np.tile(p, (n_frames, 1)) for p in ([0, 0, 0], [0.146, 0, 0], [0.2, 0.142, 0]))
    for i in range(n_residues):
        residue = top.add_residue("SER" if i % 2 else "ALA", chain, i + 1)
        atoms = {"N": n, "CA": ca, "C": c, "O": _place(n, ca, c, 0.123, 121, psi[i] + np.pi)}
        atoms["CB"] = _place(c, n, ca, 0.153, 110, np.radians(-122))
        if i % 2:
            atoms["OG"] = _place(n, ca, atoms["CB"], 0.142, 111, chi[i])
        for name, position in atoms.items():
            top.add_atom(name, md.element.get_by_symbol(name[0]), residue)
            xyz.append(position)
        next_n = _place(n, ca, c, 0.133, 116, psi[i])
        next_ca = _place(ca, c, next_n, 0.146, 122, np.pi)
        n, ca, c = next_n, next_ca, _place(c, next_n, next_ca, 0.152, 111, phi[(i + 1) % n_residues])
    solute = np.stack(xyz, axis=1).astype(np.float32)
    solute += (box or 0) / 2 - solute.mean(axis=1, keepdims=True)

    chain = top.add_chain("W") if n_waters else None
    for i in range(n_waters):
        residue = top.add_residue("HOH", chain, i + 1)
        for name in ("O", "H1", "H2"):
            top.add_atom(name, md.element.get_by_symbol(name[0]), residue)
    oxygens = rng.random((n_frames, n_waters, 1, 3), dtype=np.float32) * (box or 3.0)
    waters = oxygens + np.float32([[0, 0, 0], [0.096, 0, 0], [-0.024, 0.093, 0]])
    top.create_standard_bonds()

    traj = md.Trajectory(np.hstack([solute, waters.reshape(n_frames, -1, 3)]), top, DT * np.arange(n_frames))
    if box:
        traj.unitcell_lengths = np.full((n_frames, 3), box, dtype=np.float32)
        traj.unitcell_angles = np.tile(np.float32(angles), (n_frames, 1))
    return traj


def wrapped(traj, seed=0):
    """The same frames, moved at random and with each atom put back in the box, which splits molecules."""
    box = traj.unitcell_vectors
    cells = traj.xyz @ np.linalg.inv(box) + np.random.default_rng(seed).random((len(traj), 1, 3))
    return md.Trajectory(cells % 1 @ box, traj.top, traj.time, traj.unitcell_lengths, traj.unitcell_angles)


def write_system(folder, n_runs=2, n_frames=2000, *, suffix=".xtc", **settings):
    """Write runs of `peptide` and their PDB topology into `folder`. Returns (paths, topology path)."""
    paths, top = [Path(folder, f"run{i}{suffix}") for i in range(n_runs)], Path(folder, "system.pdb")
    for seed, path in enumerate(paths):
        traj = peptide(n_frames=n_frames, seed=seed, **settings)
        traj.save(str(path))
        if not seed:
            traj[0].save(str(top))
    return paths, top


def _place(a, b, c, length, degrees, torsion):
    """The atom at `length` from c, with the angle b-c-new and the torsion a-b-c-new."""
    along = (c - b) / np.linalg.norm(c - b, axis=1, keepdims=True)
    normal = np.cross(b - a, along)
    normal /= np.linalg.norm(normal, axis=1, keepdims=True)
    angle, torsion = np.radians(degrees), np.reshape(torsion, (-1, 1))
    across = np.cos(torsion) * np.cross(normal, along) + np.sin(torsion) * normal
    return c + length * (np.sin(angle) * across - np.cos(angle) * along)
