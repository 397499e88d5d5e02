"""The settings, and their form in the graph ob:settings, where the known prefixes also live."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, fields
from math import inf
from typing import Any, NamedTuple

from pyoxigraph import Literal, NamedNode

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.inference.options import ModelOptions, setting
from oxibelief.rdf.terms import TripleText, canonical, to_term

DERIVATIONS_PER_STATEMENT = 20

_PREFIX_NAME = re.compile(r"([^\W\d_]([\w.-]*[\w-])?)?")


@dataclass(frozen=True)
class Settings(ModelOptions):
    rules: str = setting("owl", "Which rules and constraints apply", choices=("owl", "owl-sameas", "rdfs"))
    views: str = setting("", "Thresholds, such as 0.5,0.9, that each get a graph of the statements above")
    derivations: str = setting(
        "stored", "Whether the graph ob:derivations is written", choices=("stored", "omitted")
    )
    max_derivations: int = setting(
        3_000_000,
        f"The most derivations, beyond {DERIVATIONS_PER_STATEMENT} for each asserted statement",
        above=-1,
    )

    @property
    def model_options(self) -> ModelOptions:
        return ModelOptions(**{field.name: getattr(self, field.name) for field in fields(ModelOptions)})

    @property
    def view_graphs(self) -> dict[float, str]:
        return {float(text): f"<{v.VIEW_NAMESPACE}{text}>" for text in self.views.split(",") if text}


FIELDS: dict[str, Field[Any]] = {field.name: field for field in fields(Settings)}


class Configuration(NamedTuple):
    settings: Settings
    prefixes: Mapping[str, str]


def read_configuration(triples: Iterable[TripleText], *, strict: bool) -> Configuration:
    """What the graph ob:settings says. Unless `strict`, whatever is not valid there is passed over."""
    values: dict[str, Any] = {}
    prefixes: dict[str, str] = {}
    for subject, predicate, object_ in sorted(triples):
        name, term = predicate.removeprefix(f"<{v.OB}").removesuffix(">"), to_term(object_)
        try:
            if not isinstance(term, Literal):
                raise InputError(f"The value of {predicate} in ob:settings must be a literal, not {object_}")
            if predicate == v.PREFIX and subject.startswith("<") and _PREFIX_NAME.fullmatch(term.value):
                prefixes.setdefault(term.value, subject[1:-1])
            elif subject != v.SETTINGS:
                raise InputError(f"{subject} {predicate} {object_} is neither a setting nor a prefix")
            elif name in values:
                raise InputError(f"The setting {name} has two values; delete the old one too")
            else:
                values[name] = parse_setting(name, term.value)
        except InputError:
            if strict:
                raise
    return Configuration(Settings(**values), prefixes | v.PREFIXES)


def setting_triple(name: str, value: Any) -> TripleText:
    return v.SETTINGS, v.ob(name), canonical([str(Literal(parse_setting(name, value)))])[0]


def prefix_triples(prefixes: Mapping[str, str]) -> list[TripleText]:
    return [
        (str(NamedNode(namespace)), v.PREFIX, str(Literal(name)))
        for name, namespace in prefixes.items()
        if _PREFIX_NAME.fullmatch(name)
    ]


def field_named(name: str) -> Field[Any]:
    if name not in FIELDS:
        raise InputError(f"There is no setting {name!r}. The settings are {', '.join(FIELDS)}")
    return FIELDS[name]


def parse_setting(name: str, value: Any) -> Any:
    field = field_named(name)
    if name == "views":
        parts = value if isinstance(value, list | tuple) else filter(str.strip, str(value).split(","))
        return ",".join(f"{number:g}" for number in sorted({parse_threshold(part) for part in parts}))
    if choices := field.metadata.get("choices"):
        for choice in choices:
            if choice.lower() == str(value).strip().lower():
                return choice
        raise InputError(f"The setting {name} must be one of {', '.join(choices)}, not {value!r}")
    kind = int if field.type is int else float
    above, below = field.metadata.get("above", -inf), field.metadata.get("below", inf)
    try:
        if above < (number := kind(str(value))) < min(below, 2**53):
            return number
    except ValueError:
        pass
    wanted = f"a whole number from {above + 1}" if kind is int else f"a number above {above}"
    upper = f" and below {below}" if below < inf else ""
    raise InputError(f"The setting {name} must be {wanted}{upper}, not {value!r}")


def parse_threshold(value: Any) -> float:
    try:
        if 0 <= (threshold := float(value)) <= 1:
            return abs(threshold)
    except (TypeError, ValueError):
        pass
    raise InputError(f"A confidence threshold must be a number from 0 to 1, not {value!r}")
