"""Gaussian Markov transition models (Wu & Noé, J. Chem. Phys. 142, 084104, 2015)."""
