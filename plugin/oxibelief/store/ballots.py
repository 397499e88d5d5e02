"""The name under which the facade imports `voting.votes_change`."""

from oxibelief.store.voting import votes_change as ballots_change

__all__ = ["ballots_change"]
