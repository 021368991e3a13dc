"""Stretches of a text, as (start, end)."""

import bisect

Span = tuple[int, int]


def merge(spans: list[Span]) -> list[Span]:
    """The spans in order, with those that overlap made one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def pieces_around(text: str, spans: list[Span]) -> list[str]:
    """What lies before, between and after merged spans."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def holding(spans: list[Span], position: int) -> Span | None:
    """Which of the merged spans the position is in."""
    index = bisect.bisect_right(spans, position, key=lambda span: span[0])
    return spans[index - 1] if index and position < spans[index - 1][1] else None


def first_within(spans: list[Span], outer: Span) -> Span | None:
    """The first of the merged spans that lies inside `outer`."""
    index = bisect.bisect_left(spans, outer[0], key=lambda span: span[0])
    return spans[index] if index < len(spans) and spans[index][1] <= outer[1] else None
