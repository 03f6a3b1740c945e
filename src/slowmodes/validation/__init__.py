"""How far to trust a model: lag scans, Chapman-Kolmogorov, bootstrap and event counts."""
