"""Describes what a store saves, so that a change to it cannot go out under the same schema version.

`python -m tests.core.schema` records the description and, if it has changed, raises the version.
"""

import json
import re
from collections import defaultdict
from enum import Enum
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from xxhash import xxh3_64_hexdigest

from oxibelief import KnowledgeBase
from oxibelief.arrays.table import Table
from oxibelief.store.disk import checkpoints, schema_version, serialization
from tests.core.support import confidences, turtle

RECORD = Path(__file__).with_suffix(".json")
TOLERANCE = 0.02  # some of the confidences are sampled

# Enough to make every kind of object that is saved: loops, a doubted axiom, and each kind of evidence.
SAMPLE = """
:A rdfs:subClassOf :B, :C . :B rdfs:subClassOf :D . :C rdfs:subClassOf :D . :p rdfs:domain :B .
:in a owl:TransitiveProperty .
:x :p :y ~ :r1 {| ob:score 0.6 |} ; :in :y . :y :in :z ~ :r2 {| ob:prior 0.4 |} .
<< :A rdfs:subClassOf :B ~ :r3 >> ob:belief 0.6 . << :x :in :z ~ :r4 >> ob:verdict true .
:g { :g ob:prior 0.5 . :z a :C }
:s1 { :s1 a ob:Source . :x :q 1 } :s2 { :s2 a ob:Source . :x :q 2 }
:s3 { :s3 a ob:Source ; ob:covers ob:BothItems . :x :t :y }
:s4 { :s4 a ob:Source ; ob:covers ob:Everything . :y :t :x }
""" + "".join(
    f":i{n} a :A ; :in :i{(n + 1) % 8}, :i{(n + 2) % 8} ."
    f"<< :i{n} a :D ~ :v{n} >> ob:vote {'true' if n % 3 else 'false'} ; ob:by :u{n % 2} ."
    f"<< :i{n} :in :i{(n + 3) % 8} ~ :w{n} >> ob:vote true ; ob:by :u{n % 3} ."
    for n in range(8)
)
SETTINGS = ({"model": "D2", "inference": "plain"}, {"model": "voting"}, {"model": None, "inference": None})


class Layout:
    """For each class, the types that each of its attributes was seen to have."""

    def __init__(self):
        self.classes = defaultdict(lambda: defaultdict(set))

    def describe(self, value):
        kind = type(value)
        if kind is np.ndarray:
            return f"{value.dtype}{['n', *value.shape[1:]]}".replace("'n'", "n")
        if kind in (list, tuple, set, frozenset, dict):
            parts = [*value, *value.values()] if kind is dict else value
            return f"{kind.__name__}[{' | '.join(sorted(set(map(self.describe, parts))))}]"
        if not kind.__module__.startswith("oxibelief"):
            return kind.__name__
        attributes = self.classes[f"{kind.__module__.removeprefix('oxibelief.')}.{kind.__name__}"]
        if isinstance(value, Enum):
            for member in kind:
                attributes[member.name].add(repr(member.value))
            return kind.__name__
        fields = value._asdict() if isinstance(value, tuple) else dict(vars(value))
        if isinstance(value, Table):
            del fields["values"], fields["_indexes"]  # these fill on demand
            fields |= {name: getattr(value, name) for name in value.columns}
        for name, each in fields.items():
            attributes[name].add(self.describe(each))
        return kind.__name__

    def as_text(self):
        return {
            name: ", ".join(
                f"{field}: {' | '.join(sorted(kinds))}" for field, kinds in sorted(fields.items())
            )
            for name, fields in sorted(self.classes.items())
        }


def digest(texts):
    return xxh3_64_hexdigest("\n".join(texts).encode())


def described():
    """The layout of what is saved, and a sample of what it means."""
    layout = Layout()
    with TemporaryDirectory() as folder, KnowledgeBase(folder) as kb:
        kb.load(turtle(SAMPLE))
        for settings in SETTINGS:
            kb.configure(views="0.5", **settings)
            layout.describe(kb.publisher)
        reader, model = kb.reader(), kb.model
        layout.describe([reader.configuration, reader.lookup.base, reader.lookup.overlay])
        layout.describe(list(model.quads._indexes.values()))
        for log in Path(folder).glob("oxibelief/saved/*.changes"):
            layout.describe(
                list(serialization.frames(bytearray(log.read_bytes()), checkpoints._label(log.stem)))
            )
        quads = (
            str(quad) for quad in reader.store if not re.search("oxibelief:(above|state>|run>)", str(quad))
        )
        meaning = {
            "quads": digest(sorted(re.sub(r'"[^"]*"\S*#double>', "", quad) for quad in quads)),
            "rules": digest(map(repr, model.closure.rules)),
            "vocabulary": digest(sorted(model.terms.named)),
        }
        numbers = [round(number, 3) for _, number in sorted(confidences(kb).items())]
    return {"layout": layout.as_text(), "meaning": meaning, "confidences": " ".join(map(str, numbers))}


def differences(recorded, now):
    """The names of what has changed."""
    changed = [
        name
        for part in ("layout", "meaning")
        for name in sorted(recorded[part] | now[part])
        if recorded[part].get(name) != now[part].get(name)
    ]
    before, after = (np.array(each["confidences"].split(), float) for each in (recorded, now))
    is_same = before.shape == after.shape and np.abs(before - after).max() <= TOLERANCE
    return changed if is_same else [*changed, "confidences"]


def main():
    version, now = schema_version.SCHEMA_VERSION, described()
    try:
        recorded = json.loads(RECORD.read_text())
        changed = differences(recorded, now)
    except ValueError:  # a merge has left both sides in it
        changed = ["everything"]
    if changed:
        version, source = version + 1, Path(schema_version.__file__)
        source.write_text(re.sub(r"(?m)(?<=^SCHEMA_VERSION = )\d+", str(version), source.read_text()))
    RECORD.write_text(json.dumps((now if changed else recorded) | {"version": version}, indent=1) + "\n")
    print(f"Schema version {version}. Changed: {', '.join(changed) or 'nothing'}")


if __name__ == "__main__":
    main()
