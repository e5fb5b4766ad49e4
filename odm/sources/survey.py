"""Deciding once for a whole file what each of its pieces shows only in part.

A reader never judges a piece. It hands in that piece's `Evidence` on a question, such as the unit
of a column, with the function that gives the verdict on all the evidence. The first verdict holds
for the following pieces. If the whole file gives another, the file is read again with that one. So
the result does not depend on where the pieces were cut, and nearly every file is read once.

    survey = Survey()
    for piece in pieces:
        with survey.piece():
            unit = survey.settled("unit", Evidence({"high": count_high(piece)}), unit_of)
    notes = survey.conclude()  # or a Refusal, or ReadAgain with the survey to start over with
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.errors import Refusal
from odm.sources.files import quoted

HEAD_ROWS = 1_000_000  # what these rows leave open is refused, without reading the rest
SAMPLE_ROWS = 20_000
_TOLERATED_SHARE = 0.05  # beyond it, unreadable rows are a spelling that we miss, not dirt
_HOPELESS_SHARE = 0.5  # of the head, in which a burst may lie
_RANK = "rank in the sample"

T = TypeVar("T")


class Evidence:
    """Counts add up, and of the examples under one name the first stays."""

    def __init__(
        self,
        counts: dict[Any, Any] | None = None,
        examples: dict[Any, Any] | None = None,
        sample: pd.DataFrame | None = None,
    ) -> None:
        self.counts = Counter({name: int(count) for name, count in (counts or {}).items()})
        self.examples = examples or {}
        self._samples = [] if sample is None else [sample]

    def add(self, later: "Evidence") -> None:
        self.counts.update(later.counts)
        self.examples = later.examples | self.examples
        self._samples += later._samples
        if sum(map(len, self._samples)) > 3 * SAMPLE_ROWS:
            self._samples = [self.sample()]

    def sample(self) -> pd.DataFrame:
        """The rows of the lowest ranks, in the file's order."""
        rows = pd.concat(self._samples)
        return rows.take(np.sort(np.argsort(rows[_RANK].to_numpy(), kind="stable")[:SAMPLE_ROWS]))


def first_cell(cells: pd.Series) -> dict[str, Any]:
    """As examples: the `row` and the text of the first `cell`, if there is one."""
    return {"row": cells.index[0], "cell": quoted(cells.iloc[0])} if len(cells) else {}


@dataclass
class _Question:
    verdict: Callable[[Evidence], Any]
    at_end: Callable[[Evidence], list[str]]
    seen: Evidence = field(default_factory=Evidence)
    left_open: bool = False  # so that a piece could not be read
    current: bool = False  # the answer in use was given on all that has been seen


class _Open(Refusal):
    """The evidence so far gives no answer. That of later pieces may."""


class ReadAgain(Exception):
    """With this survey, which holds the answers that the first reading came to."""

    def __init__(self, survey: "Survey") -> None:
        self.survey = survey


class Survey:
    """One reading of a file. Verdicts are kept, so they should hold on to no piece."""

    def __init__(
        self,
        answers: dict[str, Any] | None = None,
        *,
        head_passed: bool = False,
        at_once: bool = False,  # no more evidence will come, and nobody will `conclude`
    ) -> None:
        self._answers, self._head_passed, self._at_once = answers or {}, head_passed, at_once
        self._questions: dict[str, _Question] = {}
        self._carried: dict[str, Any] = {}
        self._refusals: list[str] = []
        self._topic = ""

    def about(self, topic: object) -> "Survey":
        """For questions that several columns ask."""
        narrowed = copy(self)
        narrowed._topic += f"{topic}: "
        return narrowed

    def carried(self, name: str, first: Callable[[], T]) -> T:
        """What the first piece to ask makes, for the later ones to use or change."""
        if (name := self._topic + name) not in self._carried:
            self._carried[name] = first()
        return self._carried[name]

    def settled(
        self,
        name: str,
        evidence: Evidence,
        verdict: Callable[[Evidence], T],
        at_end: Callable[[Evidence], list[str]] = lambda _: [],
    ) -> T:
        """The answer to the question `name`, by which to read the piece that gave this evidence.

        Either function may refuse the file. `at_end` sees only all of it, and gives notes.
        """
        question = self._questions.setdefault(
            name := self._topic + name, _Question(verdict, at_end)
        )
        question.seen.add(evidence)
        question.current = False
        if name not in self._answers:
            try:
                self._answers[name], question.current = verdict(question.seen), True
            except Refusal as refusal:
                question.left_open = True
                raise _Open(str(refusal)) from None
        if self._at_once:
            at_end(question.seen)
        return self._answers[name]

    def anywhere(self, name: str, holds: object) -> bool:
        """Whether it holds in any piece."""
        return self.settled(name, Evidence({name: bool(holds)}), lambda seen: seen.counts[name] > 0)

    def remark(self, name: str, note: str) -> None:
        """Only the file's first note of this name is given."""
        self.settled(name, Evidence(), lambda _: None, lambda _: [note])

    def tolerate(self, name: str, evidence: Evidence, note: str, refusal: str) -> None:
        """A few faulty rows give the note, and more the refusal.

        `evidence` counts the `rows`, the `faulty` and the `sound`, and the texts may name those and
        its examples in braces.
        """

        def bearable(seen: Evidence, share: float = _HOPELESS_SHARE) -> None:
            if seen.counts["faulty"] > max(2, share * seen.counts["rows"]):
                raise Refusal(refusal.format(**seen.examples, **seen.counts))

        def at_end(seen: Evidence) -> list[str]:
            if not seen.counts["faulty"]:
                return []
            bearable(seen, _TOLERATED_SHARE)
            if not seen.counts["sound"]:
                raise Refusal(refusal.format(**seen.examples, **seen.counts))
            return [note.format(**seen.examples, **seen.counts)]

        self.settled(name, evidence, bearable, at_end)

    def sampler(self, ranks: NDArray[np.uint64]) -> Callable[..., pd.DataFrame]:
        """Makes `Evidence`'s sample of a piece's rows, and of further columns beside them.

        Each row has a rank that does not depend on its piece. The file's sample is its rows of the
        lowest ranks, so a piece hands in only those that can still be among them.
        """
        lowest = self.carried("lowest ranks", lambda: [ranks[:0]])
        lowest[0] = np.r_[lowest[0], ranks]
        if len(lowest[0]) > SAMPLE_ROWS:
            lowest[0] = np.partition(lowest[0], SAMPLE_ROWS - 1)[:SAMPLE_ROWS].copy()
        chosen = np.flatnonzero(ranks <= lowest[0].max(initial=0))
        return lambda rows, **more: (
            rows.assign(**more).take(chosen).assign(**{_RANK: ranks[chosen]})
        )

    @contextmanager
    def piece(self) -> Iterator[None]:
        """A piece that is refused is passed over, since later ones may show how to read it."""
        try:
            yield
        except _Open:
            pass
        except Refusal as refusal:
            if self._head_passed:
                raise
            self._refusals.append(str(refusal))

    def pass_head(self) -> None:
        """After `HEAD_ROWS`, so that a hopeless file is not read to its end."""
        if not self._head_passed:
            self._judge(whole=False)
            self._head_passed = True

    def conclude(self) -> list[str]:
        """The notes on the whole file, unless it is refused or is to be read again."""
        return self._judge(whole=True)

    def _judge(self, *, whole: bool) -> list[str]:
        answers, refusals, notes, unread = dict(self._answers), list(self._refusals), [], False
        for name, question in self._questions.items():
            try:
                if not question.current:
                    answers[name] = question.verdict(question.seen)
                unread |= question.left_open
                notes += question.at_end(question.seen) if whole else []
            except Refusal as refusal:
                refusals.append(str(refusal))
        # What was refused under a wrong answer may be sound under the right one.
        if unread or answers != self._answers:
            raise ReadAgain(Survey(answers, head_passed=self._head_passed))
        if refusals:
            raise Refusal(refusals[0])
        return notes
