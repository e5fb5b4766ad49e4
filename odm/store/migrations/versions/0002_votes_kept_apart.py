"""Blind votes, disagreements and imported votes no longer share a row, nor a rater.

Until now each could overwrite the others. Every state is in `vote_changes`, from which they are
parted again. Models also get their encoding, which outlasts damage to the checkpoint.
"""

import hmac
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

IMPORTED, LOCAL = "imported\t", "local user"
NUMBERED = {"sqlite_autoincrement": True}

Tables = dict[str, sa.Table]


def upgrade() -> None:
    with op.batch_alter_table("votes", table_kwargs=NUMBERED) as votes:
        votes.drop_constraint("uq_votes_scene_id", type_="unique")
        votes.create_unique_constraint(
            "uq_votes_scene_id", ["scene_id", "rater", "source", "blind"]
        )
    metadata = sa.MetaData()
    metadata.reflect(db := op.get_bind())
    _relabel(db, dict(metadata.tables))
    _part_votes(db, dict(metadata.tables))
    with op.batch_alter_table("vote_changes", table_kwargs=NUMBERED) as changes:
        changes.drop_column("blind")

    op.add_column("models", sa.Column("encoding", sa.Text(), nullable=True))
    op.execute(
        """UPDATE models SET encoding = (
            SELECT max(scenes.encoding) FROM datasets
            JOIN labels ON labels.dataset_id = datasets.id
            JOIN scenes ON scenes.id = labels.scene_id
            WHERE datasets.name = models.dataset)"""
    )


def _relabel(db: sa.Connection, tables: Tables) -> None:
    """In training sets, a pseudonym keeps only the levels that its person gave here."""
    settings, labels = tables["settings"], tables["labels"]
    votes, changes = tables["votes"], tables["vote_changes"]
    secret = db.scalar(sa.select(settings.c.value).filter_by(key="secret"))

    def pseudonym(rater: str) -> str:
        return f"rater-{hmac.digest(secret.encode(), rater.encode(), 'sha256').hex()[:8]}"

    names = {pseudonym(rater): rater for rater in db.scalars(sa.select(votes.c.rater).distinct())}
    own = sa.select(votes.c.scene_id, votes.c.rater, changes.c.level).join(changes)
    given = {
        (scene, pseudonym(name), level)
        for scene, rater, level in db.execute(own.where(changes.c.import_id.is_(None)))
        for name in (rater, LOCAL)  # the first supervisor took over the local user's votes
    }
    for label in db.execute(sa.select(labels)).all():
        behind = {
            alias
            if (label.scene_id, alias, level) in given
            else pseudonym(IMPORTED + names.get(alias, alias)): level
            for alias, level in label.votes.items()
        }
        same = labels.update().filter_by(dataset_id=label.dataset_id, scene_id=label.scene_id)
        db.execute(same.values(votes=behind))


def _part_votes(db: sa.Connection, tables: Tables) -> None:
    votes, changes, imports = tables["votes"], tables["vote_changes"], tables["imports"]
    rows = {vote.id: vote for vote in db.execute(sa.select(votes))}
    ordered = db.execute(sa.select(changes).order_by(changes.c.vote_id, changes.c.id)).all()
    for vote_id, group in groupby(ordered, lambda change: change.vote_id):
        vote, history = rows[vote_id], list(group)
        parts, echoes = _parts(history)
        for number, ((imported, blind), own) in enumerate(parts.items()):
            # An Undo after "I disagree" was meant for the blind vote.
            later = [c for c in history if c.id > own[-1].id and c.import_id is None]
            undone = not imported and any(change.level is None for change in later)
            values = vote._asdict() | {
                "rater": IMPORTED * imported + vote.rater,
                "blind": blind,
                "level": None if undone else own[-1].level,
                "comment": "" if undone else own[-1].comment,
                "skipped": vote.skipped and own[-1] is history[-1],
            }
            if number:
                del values["id"]
                new_id = db.scalar(votes.insert().values(values).returning(votes.c.id))
                moved = changes.update().where(changes.c.id.in_([change.id for change in own]))
                db.execute(moved.values(vote_id=new_id))
            elif values != vote._asdict():
                db.execute(votes.update().filter_by(id=vote_id).values(values))
        for echo in echoes:
            db.execute(changes.delete().filter_by(id=echo.id))
            # The digest covers the names behind the pseudonyms, so it would confirm a guess.
            entry = imports.update().filter_by(id=echo.import_id)
            db.execute(entry.values(digest=f"rest of {echo.import_id}"))


def _parts(history: Sequence[Any]) -> tuple[dict[tuple[bool, bool], list[Any]], list[Any]]:
    """The changes by (imported, blind), and those where an export brought a vote back again."""
    parts, echoes, said = defaultdict(list), [], set()
    for change in history:
        if change.import_id is None:
            # An export puts ' before a comment that a spreadsheet would take for a formula.
            said |= {(change.level, text) for text in ("", change.comment, f"'{change.comment}")}
        elif (change.level, change.comment) in said:
            echoes.append(change)
            continue
        parts[change.import_id is not None, change.blind].append(change)
    return parts, echoes
