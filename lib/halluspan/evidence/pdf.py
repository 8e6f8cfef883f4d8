"""The text layer of a PDF. Nothing is read from pictures."""

from collections.abc import Callable
from pathlib import Path

import pypdfium2 as pdfium
import regex

from halluspan.errors import InputError

STAMP = 40
"""Characters that a scanner may add to the picture of a page."""


def read_pdf(file: Path, notice: Callable[[str], object]) -> str:
    try:
        document = pdfium.PdfDocument(file.read_bytes())
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError(f"{file}: it is encrypted. Save a copy without a password") from None
        raise
    texts, scanned = [], 0
    with document:
        for page in document:
            texts.append(_text(page.get_textpage()))
            pictures = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
            scanned += len(texts[-1]) < STAMP and any(pictures)
    if scanned and not "".join(texts).strip():
        raise InputError(f"{file}: it is scanned. Run OCR on it")
    if scanned:
        notice(f"{file}: {scanned} of {len(texts)} pages are scanned. Run OCR to search them.")
    # A line that goes on in lower case was wrapped.
    return regex.sub(r"\r\n(?: |(?=\p{Ll}))", " ", "\r\n".join(texts))


def _text(page: pdfium.PdfTextPage) -> str:
    """The page's text, with `^` before a raised number."""

    def marked(gap: regex.Match[str]) -> str:
        left, bottom, right, top = page.get_charbox(gap.start() - 1, loose=True)
        x, y, _, _ = page.get_charbox(gap.end(), loose=True)
        raised = x > (left + right) / 2 and 0.2 < (y - bottom) / (top - bottom or 1) < 0.8
        return "^" if raised else gap[0]

    # One by one, because the text of a whole page is not numbered as its boxes are.
    text = "".join(chr(pdfium.raw.FPDFText_GetUnicode(page, n)) for n in range(page.count_chars()))
    text = regex.sub(r"(?<=\w[.,]?)(?:\r\n)?(?=[-−]?\d)", marked, text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
