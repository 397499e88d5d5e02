"""What a change may not do to the user's rules, and what its author should be told about them."""

from collections import Counter

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.settings import Configuration
from oxibelief.store.evidence.description import is_among
from oxibelief.store.evidence.user_quads import PREDICATE, SUBJECT, Edit
from oxibelief.store.evidence.user_rules import DeclaredRules, applies_swrl, may_change_rules
from oxibelief.store.tables import Tables

_REIFYING = (v.REIFIES, *(form[0] for form in v.REIFICATION_FORMS))


def check_rules(tables: Tables, edit: Edit, configuration: Configuration) -> list[str]:
    """Refuses an edit that spoils a rule, and gives notes on any other. `configuration` is that after it."""
    quads, terms = tables.quads, tables.terms
    if not may_change_rules(np.concatenate(edit), quads, terms):
        return []
    before = DeclaredRules(quads, terms, tables.configuration.prefixes)
    after = DeclaredRules(quads, terms, configuration.prefixes, edit)
    notes = [*_check_texts(before, after), *_swrl_notes(before, after, configuration)]
    added = edit.added[is_among(quads.rows[:, PREDICATE][edit.added], terms, v.STRENGTH)]
    subjects = np.unique(quads.rows[added, SUBJECT])
    reifiers = quads.rows[after.living(quads.about(subjects))]
    reifiers = reifiers[is_among(reifiers[:, PREDICATE], terms, *_REIFYING), SUBJECT]
    strays = sorted(set(map(terms.text, np.setdiff1d(subjects, reifiers).tolist())) - after.names)
    if strays:
        others = f" and {len(strays) - 1:,} more" if len(strays) > 1 else ""
        notes.append(
            f"The ob:strength of {after.show(strays[0])}{others} is kept, but counts only on a rule or a "
            "reifier. Give an axiom its strength as in `:p a owl:FunctionalProperty {| ob:strength 0.9 |}`"
        )
    return notes


def _check_texts(before: DeclaredRules, after: DeclaredRules) -> list[str]:
    """A fault that a store came with does not stand in the way of other changes."""
    was_valid = {reading[:3]: not reading.error for reading in before.texts}
    for reading in after.texts:
        if (error := reading.error) and was_valid.get(reading[:3], True):
            fate = "would stop working" if reading[:3] in was_valid else "is refused"
            raise type(error)(f"The {reading.noun} {after.show(reading.name)} {fate}. {error}")
    for name in sorted(after.names):
        if len(strengths := after.strengths(name)) > 1 and strengths != before.strengths(name):
            raise InputError(
                f"The rule {after.show(name)} would have the strengths {strengths[0]:g} and "
                f"{strengths[-1]:g}; delete the old one too"
            )
    old, new = (Counter(reading.name for reading in declared.texts) for declared in (before, after))
    return [
        f"{after.show(name)} now has {count} texts, and all of them apply. To replace one, delete it"
        for name, count in new.items()
        if count > old[name] > 0
    ]


def _swrl_notes(before: DeclaredRules, after: DeclaredRules, configuration: Configuration) -> list[str]:
    known = {(reading.name, str(reading.error)) for reading in before.swrl}
    new = [reading for reading in after.swrl if (reading.name, str(reading.error)) not in known]
    notes = [
        f"The SWRL rule {after.show(reading.name)} is kept, but is not applied. {reading.error}"
        for reading in new
        if reading.error
    ]
    if (usable := len(new) - len(notes)) and not applies_swrl(configuration):
        notes.append(f"SWRL rules that apply only with the setting rules=owl or owl-sameas: {usable:,}")
    return notes
