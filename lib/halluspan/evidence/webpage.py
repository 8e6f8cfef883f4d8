"""What a reader of a web page sees of its content, as plain text with headings and tables.

Furniture is told by markup alone. Extractors that score the text drop short pages and tables.
"""

import re
from itertools import zip_longest

from turbohtml import Element, Markdown, PlainText, Text, parse
from turbohtml.cssom import computed_style

from halluspan.evidence.markdown import table

_NOT_CONTENT = """
    script, style, noscript, template, svg, iframe, rt, annotation, del, s, strike, select, dialog,
    [hidden]:not([hidden=until-found]), span[aria-hidden=true], :not(h2, h3, h4, th) > button,
    nav, footer:not(article *, blockquote *, figure *), a[href^='#'][class*=skip],
    header:not(main *, article *, section *) > :not(h1, p, hgroup, :has(h1)),
    [role=navigation], [role=banner], [role=contentinfo], [role=search], [role=dialog],
    :is(#footer, .footer, .navbar, .breadcrumb, .breadcrumbs, #cookie-banner):not(:has(h1)),
    sup:has(a[href*='#']), a[href^='#'] > sup, a[href^='#footnote-ref'], .headerlink,
    .mw-editsection, .mw-jump-link, .mw-portlet, .mw-cite-backlink, .references li:has(cite),
    .navbox, .noprint, .printfooter, .catlinks, .hatnote, .ambox, .sortkey, #toc, #siteSub
"""  # the last two lines are MediaWiki's
_LAYOUT = "table:is([role=presentation], :has(table, h1, h2)):not(:has(> * > tr > th))"
_NO_POWER = re.compile(r"st|nd|rd|th|[eoa]|er|re|è?me|TM|[^\w+−-]*|\[.*\]")
_BREAK_MARK = re.compile(r"(?m)  $|^ *\\$")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_PLAIN = Markdown(
    escaping=Markdown.Escaping(mode="none", asterisks=False, underscores=False),
    inline=Markdown.Inline(ignore_emphasis=True),
    links=Markdown.Links(ignore=True),
    images=Markdown.Images(mode="ignore"),
)


def read_page(html: str) -> tuple[str, str]:
    """The page's title and its text."""
    page = parse(html)
    title = "".join(element.text for element in page.select("title:not(svg *)")[:1])
    root = page.select_one("main:not([hidden]), [role=main]") or page.select("body, frameset")[0]
    root.strip_tags(".mwe-math-mathml-a11y")  # Wikipedia hides a formula, and shows its picture
    root.attrs["style"] = "visibility: visible !important"  # a script would have shown the page
    for element in [element for element in root.select("*") if _is_hidden(element)]:
        element.decompose()
    root.remove(_NOT_CONTENT).strip_tags("code, kbd, samp, tt")
    for element in reversed(root.select("sup, sub, :is(msup, msub, mfrac) > :last-child")):
        element.set_text(_inline(element))
    for layout in root.select(_LAYOUT):
        for element in [layout, *layout.select(":scope > *, :scope > * > tr, :scope > * > tr > *")]:
            element.tag = "div"
    for element in reversed(root.select("table")):
        lines = _table_text(element).splitlines()
        element.tag = "p"
        element.clear()
        element.extend([node for line in lines for node in (Text(line), Element("br"))])
    return " ".join(title.split()), _BREAK_MARK.sub("", root.to_markdown(_PLAIN))


def _is_hidden(element: Element) -> bool:
    style = computed_style(element)
    return style["display"].lower() == "none" or style["visibility"].lower() == "hidden"


def _inline(element: Element) -> str:
    """A power as `^6`: tokenizers fold `10⁶` to `106`. An index as in `H₂O` or `x_i`."""
    text = element.text.strip()
    term = text if re.fullmatch(r"[-+−]?[\w.]*[-+−]?", text) else f"({text})"
    if element.matches("sub, msub > *"):
        return text.translate(_LOWERED) if text.isdigit() or not text else f"_{term}"
    if element.matches("mfrac > *"):
        return f"/{term}"
    return element.text if _NO_POWER.fullmatch(text) else f"^{term}"


def _table_text(element: Element) -> str:
    """Its caption and rows. Merged cells are repeated, and rows of column names are joined."""
    has_no_th = not element.select("th")
    for cell in element.select("td, th, caption"):
        bold = "".join(part.text for part in cell.select("b, strong"))
        if has_no_th and cell.tag == "td" and bold.split() == cell.text.split() != []:
            cell.tag = "th"  # Word has no other mark for most headers
        lines = filter(None, map(str.strip, cell.to_text(PlainText(bullet="")).splitlines()))
        cell.set_text(("; " if cell.tag == "td" else " ").join(lines))
    captions = [caption.text for caption in element.select("caption")]
    rows, marked = element.rows(), element.select("thead > tr") + element.select("tbody > tr")
    header: list[str] = []
    for row in marked:
        has_values = any(cell.text for cell in row.select("tbody > tr > td"))
        unmarked = not header and len(rows[0]) > 2 and not row.select("th")
        if len(row.select("td, th")) < 2 and not header:
            captions += rows.pop(0)[:1]
        elif (unmarked or not has_values) and len(set(rows[0]) - {""}) > 1:
            pairs = zip_longest(header, rows.pop(0), fillvalue="")
            header = [" ".join(dict.fromkeys(pair)).strip() for pair in pairs]
        else:
            break
    if not header:  # then a merged cell is said once
        merged = {cell.text for cell in element.select("[colspan]")}
        rows = [[c for n, c in enumerate(row) if c not in merged & {*row[:n]}] for row in rows]
    return "\n".join([*captions, table(header, rows)])
