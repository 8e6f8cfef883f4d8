"""One code for each language, however a file spells it."""

import re
import unicodedata

from halluspan.data.records import NO_LANGUAGE
from halluspan.errors import InputError
from halluspan.io.values import shown

_SPELLINGS = {
    "ar": "ara arb arabic",
    "ca": "cat catalan",
    "cs": "ces cze czech",
    "de": "deu ger german",
    "en": "eng english",
    "es": "spa spanish",
    "eu": "eus baq basque",
    "fa": "fas per pes persian farsi",
    "fi": "fin finnish",
    "fr": "fra fre french",
    "hi": "hin hindi",
    "it": "ita italian",
    "sv": "swe swedish",
    "zh": "zho chi cmn chinese",
}
_CODES = {name: code for code, names in _SPELLINGS.items() for name in names.split()}


def language_code(value: object) -> str:
    """`EN`, `en-US`, `eng_Latn` and `English` are all `en`; nothing is `und`."""
    if value is None:
        return NO_LANGUAGE
    if not isinstance(value, str):
        raise InputError(f"lang must be a code such as 'en', not {shown(value)}")
    first = re.split(r"[-_(.]", unicodedata.normalize("NFKC", value), maxsplit=1)[0].strip().lower()
    return _CODES.get(first, first) or NO_LANGUAGE
