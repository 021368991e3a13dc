"""Compares every machine and Honcho with what is expected, and with each other."""

import json
from collections import Counter

from honcho_mcp.text.ids import PUBLIC_ID

from .actors import exported
from .expectations import is_derived, markers_in

KINDS = ("lost", "doubled", "not_forgotten", "differing")


def faults(expected, machines, honcho):
    """A line for each, by kind."""
    memories = {machine.home.name: exported(machine) for machine in machines}
    sessions = honcho.listed("/sessions")
    in_honcho = honcho.listed("/conclusions")
    for session in sessions:
        in_honcho += honcho.listed(f"/sessions/{session['id']}/messages")
    copies = {name: _copies(records) for name, records in (memories | {"Honcho": in_honcho}).items()}
    texts = {name: {each["content"] for each in records} for name, records in memories.items()}
    traces = {each.home.name: _traces(each.stored_bytes().decode("latin-1")) for each in machines}
    traces["Honcho"] = _traces(json.dumps([in_honcho, sessions, honcho.listed("/peers")]))

    found = {kind: [] for kind in KINDS}
    for said in expected.every():
        fate, markers = expected.fate(said), markers_in(said.text)
        counts = {name: [held[marker] for marker in markers] for name, held in copies.items()}
        # Honcho holds a long message in parts.
        whole = {name for name in copies if all(counts[name]) and said.text in texts.get(name, [said.text])}
        where = {
            "lost": copies.keys() - whole if fate == "kept" else (),
            "doubled": [name for name in copies if max(counts[name]) > 1],
            "not_forgotten": [name for name in traces if fate == "gone" and traces[name] & set(markers)],
            "differing": copies.keys() - whole if fate == "either" and whole else (),
        }
        for kind, names in where.items():
            if names:
                found[kind].append(f"{said.kind} {said.marker} of {said.place}: {', '.join(sorted(names))}")

    for name, records in memories.items():
        back = expected.deleted_derived & {(each["session"], each["content"]) for each in records}
        found["not_forgotten"] += [f"derived fact {text[:60]} of {session}: {name}" for session, text in back]

    rows = {name: Counter(map(_row, records)) for name, records in memories.items()}
    for row in set().union(*rows.values()):
        if len({held[row] for held in rows.values()}) > 1:
            found["differing"].append(f"{row}: { ({name: held[row] for name, held in rows.items()}) }")
    return found


def _copies(records):
    told = (each["content"] for each in records if not is_derived(each["content"]))
    return Counter(marker for text in told for marker in markers_in(text))


def _traces(text):
    return set(markers_in(text.lower()))


def _row(record):
    # Another tool's fact is known by Honcho's id, which a rebuild changes.
    is_anothers_fact = record["kind"] == "fact" and not PUBLIC_ID.fullmatch(record["id"])
    identifier = None if is_anothers_fact else record["id"]
    return record["kind"], identifier, record["session"], record["peer"], record["content"][:40]
