"""One code for each language, however a file spells it."""

import re
import unicodedata
from functools import cache

from halluspan.data.records import LANGUAGES, NO_LANGUAGE
from halluspan.errors import InputError, shown


def language_code(value: object) -> str:
    """`EN`, `en-US`, `eng_Latn` and `English` are all `en`; nothing is `und`."""
    if value is None:
        return NO_LANGUAGE
    if not isinstance(value, str):
        raise InputError(f"lang must be a code such as 'en', not {shown(value)}")
    first = re.split(r"[-_(.]", unicodedata.normalize("NFKC", value), maxsplit=1)[0].strip().lower()
    return (_codes().get(first, first) if len(first) > 2 else first) or NO_LANGUAGE


@cache
def _codes() -> dict[str, str]:
    """The English names and longer codes of the benchmark's languages."""
    from babel.core import Locale, get_global

    codes = {name.lower(): code for code, name in Locale("en").languages.items()}
    codes |= {**get_global("language_aliases"), "farsi": "fa"}
    return {name: code for name, code in codes.items() if code in LANGUAGES}
