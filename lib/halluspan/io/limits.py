"""How large an input may be. Past these limits it is refused before any work is done."""

from halluspan.errors import InputError

LONGEST = {"answer": 200_000, "question": 200_000, "context": 5_000_000}
"""Characters per field."""
LONGEST_LINE = 100_000_000
"""Characters per line of a file: every field at its limit fits, even as JSON escapes."""
LONGEST_DOCUMENT = 500_000_000
"""Characters in a JSON array, the one format that is read whole."""
DEEPEST = 50
TOO_DEEP = f"lists or objects are nested more than {DEEPEST} deep"


def check_length(field: str, text: str) -> None:
    if len(text) > LONGEST[field]:
        raise InputError(
            f"the {field} has {len(text):,} characters, over the limit of {LONGEST[field]:,}"
        )
