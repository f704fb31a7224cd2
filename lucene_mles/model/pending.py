"""The edits of a transaction, and writing them as one commit with its entry in the log."""

from dataclasses import dataclass

from lucene_mles.core.documents import well_formed
from lucene_mles.lucene.index.layout import FORMAT
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.lucene.index.writer import CommitWriter
from lucene_mles.model import log
from lucene_mles.model.commit import Commit
from lucene_mles.model.differences import beginning, difference
from lucene_mles.model.plain import PlainModel
from lucene_mles.model.postings import changed_documents
from lucene_mles.model.predictor import Predictor
from lucene_mles.model.records import changed_records


@dataclass(frozen=True)
class Pending:
    """`erased` are the examples, and `erased_versions` the versions, that must leave no trace."""

    commit: Commit
    actions: tuple[str, ...] = ()
    author: str | None = None
    origin: str = ""
    erased: frozenset[str] = frozenset()
    erased_versions: frozenset[str] = frozenset()
    predictor: Predictor | None = None  # One that the edits needed, of this commit or on its way.

    @property
    def signature(self) -> str:
        return well_formed(self.author or log.system_user())

    def prepare(self, writer: CommitWriter, base: tuple[Commit, CommitReader] | None) -> log.Entry:
        """Write what differs from `base`; or everything, if numbers have changed their meaning."""
        before, reader = base or (None, None)
        is_edit = before is not None and before.fit is self.commit.fit
        changes = (
            difference(before, self.commit, is_edit=is_edit) if before else beginning(self.commit)
        )
        old, follows, entries = None, [], []
        if reader and is_edit and reader.format == FORMAT and not self.erased:
            old, follows = before, reader.versions
        if reader and not (old and reader.has_log):
            entries = log.read_log(reader)
        author = self.signature
        actions = tuple(dict.fromkeys(map(well_formed, self.actions)))

        def logged(version: str) -> bytes:
            parent, time = reader.version if reader else "", log.timestamp()
            entries.append(log.Entry(version, time, author, actions, changes, parent, self.origin))
            entries[:] = (log.without_examples(entry, self.erased) for entry in entries)
            return log.packed(entries)

        records, documents = changed_records(old, self.commit), changed_documents(old, self.commit)
        is_correction = {log.LEARN, log.UNLEARN}.issuperset(actions)
        for_hosts = PlainModel(self.commit).user_data()
        writer.prepare(records, documents, follows, logged, is_correction, for_hosts)
        return entries[-1]
