"""Markov state models."""
