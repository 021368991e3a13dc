"""Measures how much cleaning changes in files that hold few or no secrets, such as installed packages.

    python benchmarks/redaction_rate.py [--show] FOLDER...

Each distinct text file is cleaned as one message. Some changes are right (a sample password, a data URL),
so read what `--show` prints to count the false ones.
"""

import argparse
import difflib
import gzip
import time
from itertools import takewhile
from pathlib import Path

from honcho_mcp.config import limits
from honcho_mcp.text.clean import clean

SHOWN_AROUND = 50


def texts(folders):
    """(path, text) for each UTF-8 file that would fit in a message, without copies."""
    seen = set()
    for path in sorted(path for folder in folders for path in folder.rglob("*") if path.is_file()):
        try:
            data = path.read_bytes()
            text = (gzip.decompress(data) if path.suffix == ".gz" else data).decode()
        except (OSError, EOFError, UnicodeDecodeError):
            continue
        fits = text.strip() and "\0" not in text and len(text.encode()) <= limits.MESSAGE_BYTES
        if fits and hash(text) not in seen:
            seen.add(hash(text))
            yield path, text


def shared(one, other):
    """How many characters both begin with."""
    return sum(1 for _ in takewhile(bool, map(str.__eq__, one, other)))


def changes(before, after):
    """Each changed line, or run of lines that became fewer, with what went in brackets."""
    old, new = before.splitlines(), after.splitlines()
    if len(old) == len(new):
        pairs = zip(old, new, strict=True)
    else:
        steps = difflib.SequenceMatcher(None, old, new).get_opcodes()
        pairs = (("\n".join(old[a:b]), "\n".join(new[c:d])) for _, a, b, c, d in steps)
    for was, now in pairs:
        if was != now:
            start = shared(was, now)
            end = len(was) - shared(was[start:][::-1], now[start:][::-1])
            left, gone, right = was[:start][-SHOWN_AROUND:], was[start:end], was[end:]
            yield f"{left.lstrip()}⟦{gone[:SHOWN_AROUND]}⟧{right[: SHOWN_AROUND // 2]}".replace("\n", "⏎")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", metavar="FOLDER", type=Path, nargs="+")
    parser.add_argument("--show", action="store_true", help="print every change")
    arguments = parser.parse_args()
    files = changed_files = changed_lines = megabytes = seconds = 0
    for path, text in texts(arguments.folders):
        started = time.process_time()
        cleaned = clean(text).text
        seconds += time.process_time() - started
        files += 1
        megabytes += len(text.encode()) / 1e6
        if cleaned != text:
            changed_files += 1
            for change in changes(text, cleaned):
                changed_lines += 1
                if arguments.show:
                    print(f"{path.parent.name}/{path.name}: {change}")
    if not files:
        parser.error("these folders hold no text files")
    print(f"{files:,} files, {megabytes:.1f} MB, {1000 * seconds / megabytes:.0f} ms of CPU a MB")
    print(f"{changed_files:,} files changed ({changed_files / files:.2%})")
    print(f"{changed_lines:,} changes ({changed_lines / megabytes:.2f} a MB)")


if __name__ == "__main__":
    main()
