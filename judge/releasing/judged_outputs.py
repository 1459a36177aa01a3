"""A recorded verdict scores only the output that it was given on, whatever reuses its id."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

from judge.core.errors import InputError
from judge.core.item import Item
from judge.core.record import Calibration
from judge.grading.recorded import RecordedGrader
from judge.grading.setup import Setup
from judge.labels.reading import labels_of

_IDS_NAMED = 5
_TABLE = "CREATE TABLE IF NOT EXISTS scored (id, verdicts, output, PRIMARY KEY (id, verdicts))"


class JudgedOutputs:
    """What each id stood for: in the labels, in the verdicts file, and in earlier grades.

    For a live judge it does nothing.
    """

    def __init__(self, setup: Setup, records: Sequence[Calibration]) -> None:
        self._setup = setup
        self._grader = setup.grader if isinstance(setup.grader, RecordedGrader) else None
        self._path = setup.project.store_dir / f"outputs-{setup.grader.fingerprint.digest[:12]}.db"
        self._with_trajectory = "trajectory" in setup.grader.rubric.sees
        self._labelled: dict[str, str] = {}
        self._in_file: Mapping[str, str] = {}
        self._new: dict[tuple[str, str], str] = {}
        if self._grader:
            self._labelled = dict(_calibrated_outputs(setup, records))
            in_file = self._grader.outputs
            both = self._labelled.keys() & in_file.keys()
            # A column such as `response` that matches no labelled output is the judge's own reply.
            if not both or not all(self._differ(self._labelled[n], in_file[n]) for n in both):
                self._in_file = in_file

    def checked(self, items: Iterable[Item]) -> Iterator[Item]:
        """Pass items on. After the last, refuse those whose verdict was given on another output."""
        return iter(items) if self._grader is None else self._checked(self._grader, items)

    def _checked(self, grader: RecordedGrader, items: Iterable[Item]) -> Iterator[Item]:
        refused: dict[str, list[str]] = {}
        with self._scored(create=False) as scored:
            for item in items:
                verdicts, output = grader.verdicts_digest(item.id), item.output_digest()
                if verdicts and output:
                    if source := self._contradiction(item.id, verdicts, output, scored):
                        refused.setdefault(source, []).append(item.id)
                    else:
                        self._new.setdefault((item.id, verdicts), output)
                yield item
        if refused:
            raise InputError(self._refusal(refused))

    def remember(self) -> None:
        """Keep the checked outputs for later grades, once they have been scored."""
        new, self._new = self._new, {}
        if new:
            with self._scored(create=True) as scored, scored:
                rows = ((*key, output) for key, output in new.items())
                scored.executemany("INSERT OR IGNORE INTO scored VALUES (?, ?, ?)", rows)

    def _contradiction(
        self, name: str, verdicts: str, output: str, scored: sqlite3.Connection
    ) -> str | None:
        if self._differ(self._labelled.get(name), output):
            return "the labelled items"
        in_file = self._differ(self._in_file.get(name), output)
        if in_file is not None:
            return "the verdicts file" if in_file else None
        if self._differ(self._new.get((name, verdicts)), output, blank_counts=True):
            return "another run with the same id"
        query = "SELECT output FROM scored WHERE id = ? AND verdicts = ?"
        (earlier,) = scored.execute(query, (name, verdicts)).fetchone() or [None]
        if self._differ(earlier, output, blank_counts=True):
            return f"an earlier grade (if that was of the wrong runs, delete {self._path})"
        return None

    def _differ(self, known: str | None, output: str, blank_counts: bool = False) -> bool | None:
        """Compare the fields that both have; None if there are none. A blank cell is no text."""
        then, now = (dict(x.split("=") for x in each.split()) for each in (known or "", output))
        shared = {name for name in then.keys() & now.keys() if then[name] or blank_counts}
        if not self._with_trajectory:
            shared = shared - {"trajectory"} or shared
        return any(then[name] != now[name] for name in shared) if shared else None

    def _refusal(self, refused: Mapping[str, Sequence[str]]) -> str:
        found = []
        for source, names in refused.items():
            listed = ", ".join(f"{name!r:.80}" for name in names[:_IDS_NAMED])
            more = f" and {len(names) - _IDS_NAMED} more" * (len(names) > _IDS_NAMED)
            found.append(f"The output of {listed}{more} differs from that in {source}.")
        return (
            f"{', '.join(self._setup.spec.verdict_files)} has verdicts for these ids, "
            "but on other outputs. "
            f"{' '.join(found)} Give the new runs ids of their own, have the same judge grade "
            "them, and add its verdicts to the file."
        )

    @contextmanager
    def _scored(self, create: bool) -> Iterator[sqlite3.Connection]:
        try:
            if create and not self._path.parent.exists():
                self._path.parent.mkdir(parents=True, exist_ok=True)
                (self._path.parent / ".gitignore").write_text("*\n", encoding="utf-8")
            place = self._path if create or self._path.exists() else ":memory:"
            with closing(sqlite3.connect(place, timeout=60, check_same_thread=False)) as scored:
                scored.execute(_TABLE)
                yield scored
        except sqlite3.Error as error:
            raise InputError(
                f"{self._path} cannot be used: {error}. It lists the outputs that earlier grades "
                "scored. Make it writable or, if it is damaged, delete it."
            ) from None


def _calibrated_outputs(setup: Setup, records: Sequence[Calibration]) -> Iterator[tuple[str, str]]:
    for record in records:
        digests = {item.id: item.output_digest for item in record.items}
        # A record of release 0.1.0 has none, but its labels still show the outputs.
        if not any(digests.values()) and (labels := labels_of(setup.project, record)):
            digests = {each.item.id: each.item.output_digest() for each in labels.items}
        yield from ((name, output) for name, output in digests.items() if output)
