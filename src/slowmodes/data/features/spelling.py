"""Feature sets as they are written on the command line: "name:selection:option=value", joined by "+"."""

import re
from contextlib import suppress
from dataclasses import fields
from typing import Any

from slowmodes.data.features.base import FeatureSet
from slowmodes.data.features.custom import Custom
from slowmodes.data.features.pairs import CaDistances, Contacts, Distances
from slowmodes.data.features.positions import Positions
from slowmodes.data.features.torsions import Backbone, Sidechains
from slowmodes.errors import InputError

_SETS: dict[str, type[FeatureSet]] = {
    kind.word: kind for kind in (Backbone, Sidechains, CaDistances, Contacts, Distances, Positions)
}
# A sign or a comma may also be part of a selection, as in "resname 'Na+'".
_JOINT = re.compile(rf"[+,]\s*(?=(?:{'|'.join(_SETS)})\s*(?:$|[:+,]))")
_OPTION = re.compile(r"(\w+)\s*=(?![=~])(.*)")


def parse(features: Any) -> list[FeatureSet]:
    """Feature sets from sets, strings and functions, alone or in a list."""
    if isinstance(features, FeatureSet):
        return [features]
    if isinstance(features, str):
        return [_from_text(text.strip()) for text in _JOINT.split(features)]
    if isinstance(features, type) and issubclass(features, FeatureSet):
        raise InputError(f"features needs an instance, {features.__name__}(...), not the class.")
    if callable(features):
        return [Custom(features)]
    if isinstance(features, list | tuple) and features:
        return [found for part in features for found in parse(part)]
    raise InputError(f"features must be a name such as 'backbone', a function or a list, not {features!r}.")


def _from_text(text: str) -> FeatureSet:
    head, _, reference = text.partition(":reference=")  # a path may hold colons, so it comes last
    word, *parts = (part.strip() for part in head.split(":"))
    if word not in _SETS:
        raise InputError(f"There are no features called {word!r}. Choose from {', '.join(_SETS)}.")
    kind, selections = _SETS[word], []
    options: dict[str, Any] = {"reference": reference} if reference else {}
    for part in parts:
        if option := _OPTION.fullmatch(part):
            options[option[1]] = _number(option[2])
        else:
            selections.append(part)
    if len(selections) <= len(kind.selections):
        with suppress(TypeError):
            return kind(*selections, **options)
    form = [f.name.upper() if f.name in kind.selections else f"{f.name}=..." for f in fields(kind)]
    raise InputError(f"The features {text!r} are not of the form {':'.join([word, *form])}.")


def _number(text: str) -> int | float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text
