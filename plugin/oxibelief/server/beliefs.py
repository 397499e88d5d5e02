"""What becomes of a mere voter's belief. The model takes a belief at face value, whoever gives it."""

from pyoxigraph import Literal, NamedNode

from oxibelief import vocabulary as v
from oxibelief.knowledge_base import Ballot
from oxibelief.store.reader import Reader

# At the default prior, four new voters overturn a belief of 0.8, and it takes six to overturn 0.9.
_LOWEST, _HIGHEST = 0.2, 0.8

_IS_DERIVED = NamedNode(f"{v.OB}isDerived")


def tempered(ballot: Ballot, reader: Reader) -> list[Ballot]:
    """The ballots to record in its place. The last one has its say."""
    belief = ballot.value
    if ballot.kind != "belief" or isinstance(belief, str):
        return [ballot]
    if reader.functions[_IS_DERIVED](*ballot[:3]) != Literal(True):
        return [ballot._replace(value=None if belief is None else min(max(belief, _LOWEST), _HIGHEST))]
    # Beliefs on a statement's consequences multiply: eight of 0.2 would overturn twenty votes on it.
    vote = None if belief is None or belief == 0.5 else belief > 0.5
    return [ballot._replace(value=None), ballot._replace(value=vote, kind="vote")]
