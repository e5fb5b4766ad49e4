"""Importing configurations, and the opening schemes that were used."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd
from sqlalchemy import delete

from odm.errors import Refusal
from odm.sources.configurations import ConfigurationFile, read_configurations
from odm.sources.files import naming, quoted
from odm.sources.recording import NO_OPTIONS, ReadOptions
from odm.store.schema import Import
from odm.times import spoken
from odm.words import plural
from odm.workflows.base.caller import Caller, record
from odm.workflows.base.centres import centres_of, set_centres
from odm.workflows.base.configurations import (
    Centre,
    Configuration,
    list_centres,
    spelt_as_known,
    store_configurations,
)
from odm.workflows.base.names import checked_name, listing
from odm.workflows.base.openings import Opening, overlaid, store_openings, used_schemes
from odm.workflows.ingest.imports import Summary

_MOST_NOTES = 20


def import_configurations(
    caller: Caller,
    paths: Sequence[Path],
    options: ReadOptions = NO_OPTIONS,
    *,
    preview: bool = False,
) -> list[Summary]:
    """All of the files or, if one is refused, none. Configurations go before opening schemes."""
    user = caller.supervisor()
    files = [(path.name, read_configurations(path, options)) for path in paths]
    accepted: list[Configuration] = []
    summaries, schemes = [], []
    if defining := [(name, file) for name, file in files if file.members is not None]:
        names = ", ".join(name for name, _ in defining)
        with naming(names):
            accepted, summary = _configurations(caller, names, [file for _, file in defining])
        summaries.append(summary)
    centres = list_centres(caller, accepted)
    for name, file in files:
        if file.openings is not None:
            with naming(name):
                openings, summary = _openings(caller, name, file, centres)
            summaries.append(summary)
            schemes += [(openings, summary)] * (not summary.known)
    if preview:
        return summaries
    with caller.workspace.write() as db:
        store_configurations(db, accepted)
        for openings, summary in schemes:
            digest = hashlib.sha256(repr(openings).encode()).hexdigest()
            db.execute(delete(Import).filter_by(digest=digest))  # overridden since, so on top again
            db.add(entry := Import(name=summary.name, digest=digest, summary=asdict(summary)))
            db.flush()
            store_openings(db, openings, entry.id)
        if changed := [summary.name for summary in summaries if not summary.known]:
            record(db, user, f"Imported configurations from {listing(changed)}")
    groups = centres_of(caller)
    set_centres(caller, {s: c.centre for c in accepted for s in c.sectors if not groups[s]})
    return summaries


def _configurations(
    caller: Caller, name: str, files: Sequence[ConfigurationFile]
) -> tuple[list[Configuration], Summary]:
    """A file may hold a continent's centres. Those without a sector here are passed over."""
    groups, before = centres_of(caller), list_centres(caller)
    spelling = {sector.casefold(): sector for sector in groups}
    listed: dict[tuple[str, str], tuple[str, str, dict[str, None]]] = {}
    for centre, own, sector in pd.concat([file.members for file in files]).to_numpy().tolist():
        sector = spelling.get(sector.casefold(), sector)
        entry = listed.setdefault((centre.casefold(), own.casefold()), (centre, own, {}))
        entry[2][sector] = None
    here = {key[0] for key, (_, _, sectors) in listed.items() if groups.keys() & sectors}
    if not here:
        sectors = list(dict.fromkeys(s for _, _, own in listed.values() for s in own))
        raise Refusal(f"None of its sectors is here: {listing(sectors)}. Import the sectors first.")

    proposed, known = [], list(before)
    for (key, _), (centre, own, members) in listed.items():
        if key in here:
            usual = Counter(groups[s] for s in members if s in groups).most_common(1) or [("", 0)]
            centre = checked_name(centre, "centre") if centre else usual[0][0]
            if (centre := spelt_as_known(centre, known)) not in known:
                known.append(centre)
            proposed.append(Configuration(centre, checked_name(own, "configuration"), (*members,)))
    faults = {name: centre.faults for name, centre in list_centres(caller, proposed).items()}
    skipped = [
        f"Skipped {f'{each.centre} {each.name}'.strip()}: {faults[each.centre][each.name]}."
        for each in proposed
        if each.name in faults[each.centre]
    ]
    if not (accepted := [each for each in proposed if each.name not in faults[each.centre]]):
        raise Refusal(f"No configuration covers its centre once. {' '.join(_few(skipped))}")

    old = {c: before[c.centre].named(c.name) if c.centre in before else None for c in accepted}
    redefined = [new.name for new, was in old.items() if was and {*was.sectors} != {*new.sectors}]
    outgrown = [
        own
        for centre in list_centres(caller, accepted).values()
        for own in centre.faults
        if centre.name in before and own not in before[centre.name].faults
    ]
    elsewhere = sorted({centre for (key, _), (centre, _, _) in listed.items() if key not in here})
    notes = [
        *(note for file in files for note in file.notes),
        *[f"Redefined: {listing(redefined)}."] * bool(redefined),
        *_few(skipped),
        *[f"No longer cover their centre, which has grown: {listing(outgrown)}."] * bool(outgrown),
        *[f"Passed over, as none of their sectors is here: {listing(elsewhere)}."]
        * bool(elsewhere),
    ]
    content = f"{files[0].format}, {_counted(len(accepted), 'configuration', accepted)}"
    return accepted, Summary(name, content, notes=notes, known=all(old.values()) and not redefined)


def _openings(
    caller: Caller, name: str, file: ConfigurationFile, centres: Mapping[str, Centre]
) -> tuple[list[Opening], Summary]:
    """A period of an unusable configuration becomes a gap, also over a period that it overrides."""
    assert file.openings is not None
    configured = {n.casefold(): centre for n, centre in centres.items() if centre.configurations}
    if not configured:
        raise Refusal("There are no configurations yet. Import them first, or with this file.")
    if len(configured) == 1:  # a table need not name it, nor the configurations if the file does
        [only] = configured.values()
        unnamed = not only.name and file.openings["centre"].nunique() == 1
        configured[file.openings["centre"].iloc[0].casefold() if unnamed else ""] = only
    if "" not in configured and (file.openings["centre"] == "").any():
        raise Refusal("Several centres have configurations, so each row must name its centre.")

    layers: dict[str, list[Opening]] = {}
    dropped: Counter[str] = Counter()
    faults = {centre.name: centre.faults for centre in configured.values()}
    here = file.openings["centre"].str.casefold().isin(configured)
    dropped["periods of centres without configurations here"] = int((~here).sum())
    for label, own, start_s, end_s in file.openings[here].to_numpy().tolist():
        centre = configured[label.casefold()]
        if not (found := centre.named(own)) or found.name in faults[centre.name]:
            dropped[f"periods of {quoted(own)}, which is no usable configuration"] += 1
            found = Configuration(centre.name, "", ())
        layers.setdefault(centre.name, []).append(Opening(start_s, end_s, found))
    first_s, end_s = int(file.openings["start_s"].min()), int(file.openings["end_s"].max())
    schemes = {centre: overlaid(own, first_s, end_s) for centre, own in layers.items()}
    if not (openings := [each for scheme in schemes.values() for each in scheme]):
        reasons = listing([reason for reason, count in dropped.items() if count])
        raise Refusal(f"It has only {reasons}. Import the configurations first.")

    used, added_s, replaced_s, gaps_s = used_schemes(caller, first_s, end_s), 0, 0, 0
    for label, scheme in schemes.items():
        old = used.get(label, [])
        both = overlaid([*old, *scheme], first_s, end_s)
        added_s += _length_s(both) - _length_s(old)
        replaced_s += _differing_s(old, both)
        gaps_s += scheme[-1].end_s - scheme[0].start_s - _length_s(scheme) if scheme else 0
    notes = [
        *file.notes,
        *[f"Minutes between its periods that it leaves out: {gaps_s // 60:,}."] * (gaps_s > 0),
        *[f"Minutes of the scheme so far that it overrides: {replaced_s // 60:,}."]
        * (replaced_s > 0),
    ]
    periods = _counted(len(openings), "period", [each.configuration for each in openings])
    first_s, end_s = min(o.start_s for o in openings), max(o.end_s for o in openings)
    return openings, replace(
        Summary(name, f"{file.format}, an opening scheme with {periods}"),
        period=f"{spoken(first_s)} to {spoken(end_s - 60)}",
        dropped=dict(dropped.most_common(_MOST_NOTES)),
        notes=notes,
        known=not (added_s or replaced_s),
    )


def _length_s(scheme: Sequence[Opening]) -> int:
    return sum(each.end_s - each.start_s for each in scheme)


def _differing_s(old: Sequence[Opening], new: Sequence[Opening]) -> int:
    """Of the time in `old`, all of which `new` covers too."""
    total_s, at = 0, 0
    for each in old:
        while new[at].end_s <= each.start_s:
            at += 1
        for other in new[at:]:
            if other.start_s >= each.end_s:
                break
            shared_s = min(each.end_s, other.end_s) - max(each.start_s, other.start_s)
            total_s += shared_s * (other.configuration != each.configuration)
    return total_s


def _counted(count: int, thing: str, configurations: Sequence[Configuration]) -> str:
    centres = sorted({each.centre for each in configurations} - {""})
    return plural(count, thing) + f" of {listing(centres)}" * bool(centres)


def _few(notes: list[str]) -> list[str]:
    more = len(notes) - _MOST_NOTES
    return notes[:_MOST_NOTES] + [f"Skipped {more:,} more."] * (more > 0)
