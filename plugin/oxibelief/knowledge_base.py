"""The one facade. The command line, the server and the rdflib store only translate to it.

Methods import what they need, so that opening a store and querying it loads neither numba nor Arrow.
"""

from __future__ import annotations

import shutil
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from pyoxigraph import QueryBoolean, QuerySolutions, QueryTriples, Store

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.progress import Progress, Silent
from oxibelief.rdf.terms import read_triple, read_user, short, to_graph
from oxibelief.reasoning import ModelReasoning
from oxibelief.settings import Settings, field_named, parse_threshold, setting_triple
from oxibelief.sparql.query import run_query
from oxibelief.store.manager import StoreManager
from oxibelief.store.reader import Reader
from oxibelief_functions.identity import content_number

if TYPE_CHECKING:
    import pandas

    from oxibelief.auditing.report import Audit
    from oxibelief.auditing.sampling import Sample
    from oxibelief.curation.difference import Difference
    from oxibelief.curation.display import ExplanationOutline, FindingsOutline, Queue, Rates, Users
    from oxibelief.curation.evaluation import Evaluation
    from oxibelief.rdf.change import Change
    from oxibelief.store.disk.holds import Holds
    from oxibelief.store.model import Model
    from oxibelief.store.publishing.publisher import Publisher
    from oxibelief.store.status import Status
    from oxibelief.store.tables import Tables
    from oxibelief.store.transaction import Outcome, Transaction
    from oxibelief.store.transfer.loading import LoadReport

SCREEN_HOURS = 0.5  # how long a batch is held for its reviewer


class Ballot(NamedTuple):
    """One piece of feedback: a "vote", "verdict", "belief" or "comment". A `value` of None withdraws it."""

    subject: Any
    predicate: Any
    object: Any
    value: bool | float | str | None
    by: Any
    kind: str = "vote"


class KnowledgeBase:
    """An Oxigraph store whose triples have confidences. It can be shared between threads.

    `location` is a folder, a `pyoxigraph.Store` to attach to, or None for a store in memory.
    Terms may be given as pyoxigraph or rdflib terms, or as text.
    """

    def __init__(
        self,
        location: str | PathLike[str] | Store | None = None,
        *,
        create: bool = True,
        progress: Progress | None = None,
    ) -> None:
        place = location if location is None or isinstance(location, Store) else Path(location).absolute()
        manager = self._manager = StoreManager(place, progress or Silent(), create=create)
        self.lock = manager.lock
        self._reader: Reader | None = None
        self._transaction: Transaction | None = None
        self._close = weakref.finalize(self, manager.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Sync the store, save the caches, and let go of the folder."""
        with self.lock:
            self._reader = None
            self._close()

    # Reading

    def query(
        self, text: str, *, min_confidence: float | None = None, **options: Any
    ) -> QuerySolutions | QueryBoolean | QueryTriples:
        """Run a SPARQL query. With `min_confidence`, the default graph holds only statements at or above it.

        The options are `base_iri`, `substitutions` and `allow_network`.
        """
        with self.lock:
            graph = v.STATEMENTS if min_confidence is None else self.view(parse_threshold(min_confidence))
            return run_query(self.reader(), text, statements_graph=graph, **options)

    def query_frame(self, text: str, **options: Any) -> pandas.DataFrame:
        """The results of `query` as a pandas data frame."""
        from oxibelief.formats.frames import to_frame

        return to_frame(self.query(text, **options))

    @property
    def query_options(self) -> dict[str, Any]:
        """Keyword arguments that give `pyoxigraph.Store.query` the statements and the functions."""
        reader = self.reader()
        return {
            "default_graph": to_graph(v.STATEMENTS),
            "named_graphs": reader.user_graphs(),
            "prefixes": dict(reader.prefixes),
            "custom_functions": reader.functions,
            "custom_aggregate_functions": reader.aggregates,
        }

    def confidence(self, subject: Any, predicate: Any, object: Any) -> float | None:
        """The probability that the triple is true, or None if it is outside the closure."""
        reader = self.reader()
        triple = read_triple(subject, predicate, object, reader.prefixes)
        return reader.lookup.confidence(content_number(" ".join(triple).encode()))

    def status(self) -> Status:
        from oxibelief.store.status import status_of

        with self.lock:
            return status_of(self.tables)

    def export(self, target: Any, **options: Any) -> tuple[str, ...]:
        """Write the knowledge base to a path or a binary file. Options are those of `oxibelief export`.

        Returns notes on what an export at a `precision` has kept.
        """
        from oxibelief.store.transfer.exporting import ExportOptions, export

        wanted = ExportOptions(**options)
        with self.lock:
            if wanted.precision is None:
                export(self, target, wanted)
                return ()
            from oxibelief.auditing.selection import select

            selection = select(self.tables, wanted.precision, asserted_only=wanted.asserted_only)
            export(self, target, wanted, selection.is_chosen)
            return selection.notes

    # Auditing

    def sample(
        self,
        size: int = 200,
        *,
        seed: int | None = None,
        source: Any = None,
        property: Any = None,
        min_confidence: float | None = None,
        restart: bool = False,
    ) -> Sample:
        """Draw statements to check, and record the draw. It adds to the earlier ones, unless a `restart`."""
        from oxibelief.auditing.sampling import Scope, draw_sample

        scope = Scope(source, property, min_confidence)
        with self.lock:
            sample, record = draw_sample(self.tables, size, seed, scope, restart=restart)
            self.apply(record)
        return sample

    def pending_sample(self) -> Sample:
        """The statements that were drawn and have no verdict yet."""
        from oxibelief.auditing.sampling import pending_sample

        with self.lock:
            return pending_sample(self.tables)

    def audit(self, precision: float = 0.95) -> Audit:
        """The share of asserted statements that are true, and the top part that has this precision."""
        from oxibelief.auditing.report import audit

        with self.lock:
            return audit(self.tables, precision)

    # Curation

    def explain(self, subject: Any, predicate: Any, object: Any) -> ExplanationOutline:
        """Why the triple has its confidence or, if it is outside the closure, what is close to it."""
        from oxibelief.curation.display import ExplanationOutline
        from oxibelief.curation.explanation import explain

        with self.lock:
            triple = read_triple(subject, predicate, object, self.prefixes)
            return ExplanationOutline(**vars(explain(self.tables, triple)))

    def review(
        self,
        limit: int = 50,
        *,
        by: Any = None,
        holder: str | None = None,
        hold_hours: float = SCREEN_HOURS,
        without: Iterable[tuple[Any, Any, Any]] = (),
    ) -> Queue:
        """The statements on which a vote would teach most, but not those that `by` has answered.

        They are held for `by`, or for a `holder` such as a browser's tab, in place of their last batch.
        Others then get them only where a second opinion is worth more than a first elsewhere.
        """
        from oxibelief.curation.display import Queue
        from oxibelief.curation.sharing import deal

        with self.lock:
            user = None if by is None else read_user(by, self.prefixes)
            left_out = [read_triple(*triple, self.prefixes) for triple in without]
            return Queue(deal(self.tables, self._holds, limit, user, holder, hold_hours, left_out))

    def check(self) -> FindingsOutline:
        """Contradictions in the evidence, and the axioms and statements that look wrong."""
        from oxibelief.curation.display import FindingsOutline
        from oxibelief.curation.findings import check

        with self.lock:
            return FindingsOutline(**vars(check(self.tables, self.unnoticed_writes())))

    def users(self) -> Users:
        """Each user's and source's votes and reliabilities."""
        from oxibelief.curation.display import Users
        from oxibelief.curation.users import user_reports

        with self.lock:
            return Users(user_reports(self.tables))

    def rates(self) -> Rates:
        """How often each source, band of scores, graph, property, class, axiom and rule is right."""
        from oxibelief.curation.display import Rates
        from oxibelief.curation.learned import learned_rates

        with self.lock:
            return Rates(learned_rates(self.tables))

    def evaluate(self, truth: Any, **options: Any) -> Evaluation:
        """Score the confidences against a table of known answers, which is never used as evidence."""
        from oxibelief.curation.evaluation import evaluate
        from oxibelief.formats.options import ReadOptions
        from oxibelief.formats.truth import read_truth

        with self.lock:
            return evaluate(self.tables, *read_truth(truth, self.prefixes, ReadOptions(**options)))

    # Writing. Every change is atomic, and leaves the confidences current.

    def load(self, *sources: Any, **options: Any) -> LoadReport:
        """Load paths, files and data frames, all or nothing. Options are those of `oxibelief load`."""
        from oxibelief.store.transfer.loading import LoadOptions, load

        with self.lock:
            self._manager.progress.stage("Reading")
            try:
                return load(self, sources, LoadOptions(**options))
            finally:
                self._manager.progress.finish()

    def vote(
        self,
        subject: Any,
        predicate: Any,
        object: Any,
        value: bool | float | str | None,
        *,
        by: Any,
        kind: str = "vote",
        comment: str | None = None,
    ) -> Outcome:
        """Vote True, False or "unsure", or withdraw with None. `kind` can also be "verdict" or "belief"."""
        ballot = Ballot(subject, predicate, object, value, by, kind)
        remark = ballot._replace(value=comment, kind="comment")
        return self.vote_many([ballot] if comment is None else [ballot, remark])

    def comment(self, subject: Any, predicate: Any, object: Any, text: str | None, *, by: Any) -> Outcome:
        """Leave a comment in place of the user's last on this triple or, with None, withdraw it."""
        return self.vote(subject, predicate, object, text, by=by, kind="comment")

    def vote_many(self, ballots: Iterable[Ballot]) -> Outcome:
        from oxibelief.store.voting import votes_change

        cast = [Ballot(*ballot) for ballot in ballots]
        with self._changing() as transaction:
            if any(ballot.value is None for ballot in cast):
                transaction.settle()  # what is to be withdrawn may have been written earlier in the batch
            transaction.stage(votes_change(transaction.tables, cast))
        return transaction.outcome

    def update(self, text: str, **options: Any) -> Outcome:
        """Run a SPARQL update. The options are `base_iri` and `allow_network`."""
        from oxibelief.sparql.update import parse_update

        with self._changing() as transaction:
            for operation in parse_update(text, transaction.model.configuration.prefixes, **options):
                transaction.stage(operation.change(self.reader() if operation.reads else self._published()))
        return transaction.outcome

    def configure(self, **settings: Any) -> Outcome:
        """Change settings. None restores a default."""
        from oxibelief.rdf.change import ANY, Change
        from oxibelief.rdf.quads import Quads

        slots = [(v.SETTINGS, v.ob(field_named(name).name), ANY, v.SETTINGS) for name in settings]
        values = [(*setting_triple(*item), v.SETTINGS) for item in settings.items() if item[1] is not None]
        return self.apply(Change(add=Quads.of(values), remove=Quads.of(slots)))

    def apply(self, change: Change) -> Outcome:
        """Make a change that is already worked out as quads. In a batch, its notes come at the end."""
        with self._changing() as transaction:
            return transaction.stage(change)

    @contextmanager
    def batch(self) -> Iterator[Outcome]:
        """Group the changes made in the block: all or none happen, and confidences are computed once.

        Reading inside the block sees them, at the price of another computation. Other threads wait.
        """
        with self._changing() as transaction:
            yield transaction.outcome

    # Upkeep

    def rename(self, old: Any, new: Any) -> Outcome:
        """Move a resource, property, graph or user to a new name, or merge it into one that exists."""
        from oxibelief.store.renaming import is_named, read_names, renaming

        with self._changing() as transaction:
            graphs = list(map(str, self.reader().user_graphs()))
            tables = transaction.tables
            names = read_names(tables, old, new)
            is_merge = is_named(tables, names[1])
            transaction.stage(renaming(tables, *names, graphs))
            if is_merge:
                source, target = (short(name, self.prefixes) for name in names)
                transaction.outcome.notes.append(f"{target} was in use, so {source} is merged into it")
        return transaction.outcome

    def forget(self, user: Any) -> Outcome:
        """Remove all of a user's votes, beliefs, verdicts and comments."""
        from oxibelief.store.forgetting import forgetting

        with self._changing() as transaction:
            transaction.settle()
            author = read_user(user, self.prefixes)
            change, note = forgetting(transaction.tables, author)
            transaction.stage(change)
            transaction.outcome.notes.append(note)
            self._holds.release(author)
        return transaction.outcome

    def diff(
        self, old: str | PathLike[str] | KnowledgeBase, *, min_change: float = 0.01, limit: int = 100
    ) -> Difference:
        """What has changed since `old`, such as a backup. It counts all, and lists `limit` of each kind."""
        from oxibelief.curation.difference import difference

        with ExitStack() as stack:
            if not isinstance(old, KnowledgeBase):
                is_own = self.folder and Path(old).resolve() == self.folder.resolve()
                old = self if is_own else stack.enter_context(KnowledgeBase(old, create=False))
            for each in sorted((self, old), key=id):  # in one order, or two threads could wait for each other
                stack.enter_context(each.lock)
            return difference(old.tables, self.tables, min_change, limit)

    def refresh(self) -> int:
        """Recompute everything from the user's graphs. Returns how many computed quads had to change."""
        with self.lock:
            self._require_no_batch("refresh")
            self._manager.rebuild()
            return self._manager.repaired

    def unnoticed_writes(self) -> tuple[int, int]:
        """How many quads were added to and removed from the store directly, and wait for `refresh`."""
        from oxibelief.store.rebuilding import unnoticed_edit

        with self.lock:
            if not self._manager.connection.is_shared:
                return 0, 0  # which saves reading every quad
            edit = unnoticed_edit(self._manager.store, self.model)
            return len(edit.added), len(edit.removed)

    def backup(self, target: str | PathLike[str]) -> None:
        """Copy the store to a new folder."""
        copy = Path(target)
        with self.lock:
            self._require_no_batch("back up")
            if not self.folder:
                raise InputError(
                    "Only a knowledge base opened from a folder can be backed up; export this one"
                )
            if copy.exists():
                raise InputError(f"{copy} exists already. Back up to a new folder")
            copy.parent.mkdir(parents=True, exist_ok=True)
            self._manager.back_up(copy)
            for accounts in self.folder.glob("accounts.json"):
                shutil.copy(accounts, copy)

    def catch_up(self) -> None:
        """Bring ob:beliefs and ob:derivations up to date, as reading them would. Other threads go on."""
        self._manager.catch_up()

    def flush(self) -> None:
        """Sync all writes so far to disk. They already survive the death of this process."""
        self._manager.connection.sync()

    # The parts, for the layers that translate to this class

    @property
    def store(self) -> Store:
        with self.lock:
            return self._manager.share()

    @property
    def folder(self) -> Path | None:
        return self._manager.folder.path if self._manager.folder else None

    @property
    def repaired(self) -> int:
        """How many computed quads the last rebuild had to change. Opening a stale store rebuilds it."""
        return self._manager.repaired

    @property
    def settings(self) -> Settings:
        with self.lock:
            return (
                self._transaction.model if self._transaction else self._manager.published
            ).configuration.settings

    @property
    def prefixes(self) -> Mapping[str, str]:
        with self.lock:
            return (
                self._transaction.model if self._transaction else self._manager.published
            ).configuration.prefixes

    @property
    def generation(self) -> str:
        """Changes with every write."""
        with self.lock:
            self._settle()
            return self._manager.published.generation

    @property
    def tables(self) -> Tables:
        """The results of every stage, to be read while holding `lock`."""
        return self.publisher.tables()

    @property
    def staged_tables(self) -> Tables:
        """The same, without the computation that reading in a batch costs. Only the quads are current."""
        return self._manager.publisher.tables()

    @property
    def publisher(self) -> Publisher:
        """The model and what is published of it, to be saved or examined while holding `lock`."""
        with self.lock:
            self._settle()
            return self._manager.publisher

    @property
    def model(self) -> Model:
        return self.publisher.model

    def reader(self) -> Reader:
        with self.lock:
            self._settle()
            return self._published()

    def view(self, threshold: float) -> str:
        """The graph of the statements at or above `threshold`, to be read while holding `lock`."""
        if graph := self.reader().views.get(threshold):
            return graph
        if self._manager.publisher.asked_threshold != threshold:
            with self._changing() as transaction:
                transaction.ask_for_view(threshold)
        return v.ASKED_VIEW

    @cached_property
    def _holds(self) -> Holds:
        from oxibelief.store.disk.holds import Holds

        return Holds(self.folder and self.folder / "oxibelief" / "holds")

    def _published(self) -> Reader:
        manager = self._manager
        _, configuration, lookup = manager.published
        if self._reader is None or self._reader.lookup is not lookup:
            reasoning = ModelReasoning(lambda: (manager.tables, manager.published.lookup), self.lock, lookup)
            self._reader = Reader(manager.store_for, configuration, lookup, reasoning)
        return self._reader

    def _settle(self) -> None:
        if self._transaction:
            self._transaction.settle()

    def _require_no_batch(self, action: str) -> None:
        if self._transaction:
            raise InputError(f"Cannot {action} inside a batch")

    @contextmanager
    def _changing(self) -> Iterator[Transaction]:
        from oxibelief.store.transaction import Transaction

        with self.lock:
            if self._transaction:
                with self._transaction.savepoint():
                    yield self._transaction
                return
            transaction = self._transaction = Transaction(self._manager)
            try:
                yield transaction
                transaction.commit()
            except BaseException:
                transaction.abort()
                raise
            finally:
                self._transaction = None
