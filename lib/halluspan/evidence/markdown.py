"""The form that documents take on their way to the detector: `#` headings and `|` tables."""

from collections.abc import Iterator

import regex

from halluspan.evidence.plan import text_runs

# Outside code blocks: a heading that has something under it, or a table with its caption.
STRUCTURE = regex.compile(
    r"^```(?s:.*?)^```(*SKIP)(*FAIL)"
    r"|^(?P<heading>(?P<level>#{1,6}) .*+)(?=[^\p{L}\d#]*+(?:^(?P=level)#|[\p{L}\d]))"
    r"|^(?P<header>(?:[^\n|]{1,200}(?<![.!?。])\n\n?)?[^\n|]*+\|.*+(?:\n[-:| ]++$)?+)"
    r"(?:\n(?P<row>[^\n|]*+\|.*+))++",
    regex.MULTILINE,
)


def table(header: list[str], rows: list[list[str]]) -> str:
    """A line for each row. Without a header, a row is its first cell's name and its values."""
    if not header or not rows:
        filled = [list(filter(None, row)) for row in [header, *rows] if any(row)]
        return "\n".join(f"{name}: {', '.join(rest)}" if rest else name for name, *rest in filled)
    cells = [[cell.replace("|", "¦") for cell in row] for row in [header, *rows] if any(row)]
    cells.insert(1, ["---"] * len(header))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def cut(text: str, length: int) -> Iterator[str]:
    """Runs of whole sentences or rows, each under its headings and its table's header."""
    headings: dict[int, str] = {}
    done = 0
    for part in [*STRUCTURE.finditer(text), None]:
        for run in text_runs(text[done : part.start() if part else None], length):
            yield "\n".join([*headings.values(), run])
        done = part.end() if part else done
        if part and part["heading"]:
            level = len(part["level"])
            headings = {n: h for n, h in headings.items() if n < level} | {level: part["heading"]}
        elif part:
            for run in text_runs(text, length, part.spans("row")):
                yield "\n".join([*headings.values(), part["header"], run])
