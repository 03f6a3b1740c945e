"""What to measure in each frame of an MD file. Give any of these to `read`, alone or in a list."""

from slowmodes.data.features.base import Column, FeatureSet
from slowmodes.data.features.custom import Custom
from slowmodes.data.features.featurizer import Featurizer
from slowmodes.data.features.pairs import CaDistances, Contacts, Distances
from slowmodes.data.features.positions import Positions
from slowmodes.data.features.spelling import parse
from slowmodes.data.features.torsions import Backbone, Sidechains

__all__ = [
    "Backbone",
    "CaDistances",
    "Column",
    "Contacts",
    "Custom",
    "Distances",
    "FeatureSet",
    "Featurizer",
    "Positions",
    "Sidechains",
    "parse",
]
