"""Work out how a text file was encoded.

A Windows code page leaves no mark, so it is told by which one turns the file's non-ASCII words
into possible words. General detectors weigh whole documents and misread short tables; spelling
rules for the languages we serve do better there.
"""

import codecs
import re
from typing import IO

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_SAMPLE_WORDS = 2000
_RUN = re.compile(rb"[A-Za-z\x80-\xff]+")
_SIGNS = re.compile("[\xa0«»‘’“”„…–—•·°€£§©®™×¿¡ºª²³½±µ،؛؟\u200c-\u200f]")
_LATIN = {
    # One pattern per alphabet: a word does not mix them.
    "cp1252": "[a-zàâæçéèêëîïôœûü]+|[a-záéíóúñü]+|[a-zàçéèíïòóúü]+|[a-zäöüßåéšž]+|[a-z]+[ìù]"
    "|[a-záâãàçéêíóôõú]+|[a-zæøå]+",
    "cp1250": "[a-záčďéěíňóřšťúůýž]+|[a-ząćęłńóśźż]+|[a-záéíóöőúüű]+|[a-zäöüß]+",
}
_SPELLING = {
    **_LATIN,
    "cp1256": "[\u0621-\u06d2]+|و[a-z]+",
    "cp1251": "[а-яёєіїґ]+",
}
# What Czech looks like in the Western code page: "èas", "pøi", "øeka".
_MISREAD_CZECH = re.compile("^è[a-zé]|è[aiouí]|ø[aei]")


def unicode_encoding(file: IO[bytes]) -> str | None:
    """The Unicode encoding of a file, or None if it is in a code page."""
    head = file.read(4096)
    for mark, name in _MARKS:
        if head.startswith(mark):
            return name
    even, odd = head[::2].count(0), head[1::2].count(0)
    if abs(even - odd) > max(len(head) // 50, 2):
        return "utf-16-be" if even > odd else "utf-16-le"
    file.seek(0)
    good = bad = 0
    for word in _words(file):
        if word.decode("utf-8", "ignore").encode() == word:
            good += 1
        else:
            bad += 1
    # A code page's words are hardly ever valid UTF-8, so a mixture is UTF-8 with damaged lines.
    return "utf-8" if good * 4 >= bad else None


def code_page(file: IO[bytes]) -> tuple[str, str] | None:
    """The Windows code page that fits a file, and a word as it reads there."""
    words = _words(file)
    fits = {
        name: sum(_is_spelling(word, name) for word in words)
        for name in ("cp1252", "cp1250", "cp1256", "gb18030", "cp1251")
    }
    best = max(fits, key=fits.__getitem__)
    if fits[best] < 0.75 * len(words):
        return None
    return best, max(words, key=lambda w: sum(b > 127 for b in w)).decode(best, "replace")[:20]


def _words(file: IO[bytes]) -> list[bytes]:
    """The first words that have bytes outside ASCII."""
    words: list[bytes] = []
    while len(words) < _SAMPLE_WORDS and (block := file.read(2**16) + file.readline(2**16)):
        if not block.isascii():
            words += [word for word in _RUN.findall(block) if not word.isascii()]
    return words[:_SAMPLE_WORDS]


def _is_spelling(word: bytes, encoding: str) -> bool:
    if encoding == "gb18030":  # nearly any bytes decode, so count only the common characters
        return "\ufffd" not in word.decode("gb2312", "replace")
    return all(
        (part.islower() or part.istitle() or part.isupper() or part.lower() == part.upper())
        and re.fullmatch(_SPELLING[encoding], part.lower())
        and not (encoding in _LATIN and re.search("[^a-z]{5}", part.lower()))
        and not (encoding == "cp1252" and _MISREAD_CZECH.search(part.lower()))
        for part in _SIGNS.split(word.decode(encoding, "replace"))
        if not part.isascii()
    )
