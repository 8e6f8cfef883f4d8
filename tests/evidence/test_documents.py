import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from halluspan.errors import InputError
from halluspan.evidence.documents import read_documents
from halluspan.evidence.markdown import cut
from halluspan.evidence.source import Hit

FIXTURES = Path(__file__).parents[1] / "fixtures/documents"
OLD_WORD = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504)


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_documents(tmp_path / name, tmp_path))


def fixture(name):
    [document] = read_documents(FIXTURES / name, FIXTURES)
    return document


def lines(document):
    return [line for line in document.text.splitlines() if line]


def test_a_page_keeps_its_power_and_loses_hidden_text_and_furniture():
    text = "Tarn Reservoir holds 3 × 10^6 litres.\n\nDepth: 42 m"
    assert fixture("reservoir.html") == Hit("Tarn Reservoir", text, "reservoir.html")


def test_a_page_shaped_like_a_saved_wikipedia_article_gives_the_article_alone():
    assert lines(fixture("article.html")) == [
        "# Lake Orm",
        "Lake Orm",
        "Surface\xa0area: 31 km^2",
        "Latitude: 61°N",
        "Rivers",
        "Inflows: Ansa; Vell",
        "Dammed: 1921; 1958",
        "Lake Orm holds 4.2×10^8 m^3 of water. It has been low in CO₂ since the 19th century.",
        "Its outflow grows as h^3 in spring.",
        "## Islands",
        "Largest islands",
        "| Island | Parish | Residents 1950 | Residents 2020 |",
        "| --- | --- | --- | --- |",
        "| Holm | Norvik | 310 | 95 |",
        "| Skär | Norvik | | 12 |",
        "## Notes",
        "1. The area leaves out the islands.",
    ]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<nav>Home</nav><script>if (a<b) go()</script><p>It is <b>8</b>4\nm.", "It is 84 m."),
        ("12<br>345<br><br>6", "12\n345\n6"),
        ("2 * 3 * a_b <code>[x]</code> &lt;i&gt; Wo&shy;rd", "2 * 3 * a_b [x] <i> Word"),
        ("10<sup>−3</sup> 2<sup>n+1</sup> Na<sup>+</sup> x<sub>i</sub>", "10^−3 2^(n+1) Na^+ x_i"),
        ("XIX<sup>e</sup> Vell<sup>®</sup> 1937<sup><a href='#n'>2</a></sup>", "XIXe Vell® 1937"),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> cup", "1/2 cup"),
        ("<del>50</del><ins>35</ins> euros", "35 euros"),
        ("<style>.a b {display: none}</style><p class=a>Shown<b> not</b>", "Shown"),
        ("<p>Shown<i style='VISIBILITY : Hidden'> not</i>", "Shown"),
        ("<style>body {visibility: hidden}</style><p>Shown by a script", "Shown by a script"),
        ("<details><summary>Open?</summary>Daily.</details>", "Open?\nDaily."),
        ("<header><h1>Vell</h1><ul><li>Log in</ul></header>Red.<div id=footer>©", "# Vell\nRed."),
        (
            "<article><header><div>In 1902</div></header><footer>By post</footer>",
            "In 1902\nBy post",
        ),
        ("<form><p>Red.</p><button>Send</button></form>", "Red."),
        ("<table><tr><td>Built<td>1900<tr><td>Sold<td>1950</table>", "Built: 1900\nSold: 1950"),
        ("<table><tr><th>Name<td><b>Vell</b><tr><th>Built<td>1900", "Name: Vell\nBuilt: 1900"),
        ("<table><tr><th>A<td colspan=2>3<tr><th>B<td>4<td>5</table>", "A: 3\nB: 4, 5"),
        ("<table><tr><th>Cranes<td>3<td>3<td>4</table>", "Cranes: 3, 3, 4"),
        (
            "<table><tfoot><tr><td>All<td>3</tfoot><thead><tr><td>Pier<td>Cranes</thead>"
            "<tr><th colspan=2>North<tr><td>A|B<td>3</table>",
            "| Pier | Cranes |\n| --- | --- |\n| North | North |\n| A¦B | 3 |\n| All | 3 |",
        ),
        (
            "<table><tr><td><h2>Piers</h2><p>Two.<td><table><tr><th>A<td>3</table></table>",
            "## Piers\nTwo.\nA: 3",
        ),
        ("<table></table><table><tr></tr></table><table><tr><td>Alone</table>", "Alone"),
    ],
)
def test_html_is_read_as_it_is_shown(tmp_path, html, text):
    assert lines(read(tmp_path, "a.html", html)[0]) == text.splitlines()


def test_word_gives_headings_tables_and_powers_but_no_deleted_or_hidden_text():
    assert fixture("ferries.docx").text.strip().split("\n\n") == [
        "# Ferries",
        "The fleet burns 4 × 10^5 litres and emits CO₂.",
        "The crossing takes 35 minutes.",
        "## Fleet",
        "| Ship | Built | Seats |\n| --- | --- | --- |\n"
        "| Tern | 1998 | 240 |\n| Skua | 2011 | 410 |",
        "| Ticket | Price |\n| --- | --- |\n| Adult | 9 euros |",
        "Harbour: Norvik\nBerths: 3",
    ]


def test_a_pdf_gives_whole_sentences_and_powers_from_every_page(notices):
    assert lines(fixture("dam.pdf")) == [
        "The Ansa Dam holds back 12 × 10^6 cubic metres of water, which the surveyors measured "
        "from the northern shore of the reservoir in 1987, and again after the great flood of the "
        "following spring. It leaks 10^-3 of that a year.",
        "Its turbines were made in Göteborg and deliver 45 megawatts.",
    ]
    assert notices() == []


def test_the_scanned_pages_of_a_pdf_are_counted_and_the_others_read(notices):
    assert fixture("partly-scanned.pdf").text.startswith("The appendix on the sluice")
    assert "1 of 2 pages are scanned" in notices()[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scanned.pdf", None, "it is scanned"),
        ("encrypted.pdf", None, "it is encrypted"),
        ("encrypted.docx", None, "it is encrypted"),
        ("cut.pdf", (FIXTURES / "dam.pdf").read_bytes()[:200], "it is damaged"),
        ("cut.docx", (FIXTURES / "ferries.docx").read_bytes()[:9000], "it is damaged"),
        ("empty.docx", b"", "it is damaged"),
        ("old.doc", OLD_WORD, "it is in Word's old .doc format"),
        ("renamed.docx", OLD_WORD, "it is in Word's old .doc format"),
        ("app.html", b"<div id=root></div><script>go()</script>", "it has no text"),
        ("ragas.csv", b"user_input,response\nWhy?,So.", "it has a column of answers"),
        ("in.csv", b"id,Answer\n1,It is 500 m tall.", "it has a column of answers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_searched_gets_one_notice(tmp_path, notices, name, content, cause):
    assert (
        read(tmp_path, name, (FIXTURES / name).read_bytes() if content is None else content) == []
    )
    [notice] = notices()
    assert notice.startswith(f"Not searched: {tmp_path / name}: {cause}")


@pytest.mark.parametrize(
    "content",
    [
        'Pier,Depth\r\n"North, old","3,5"\r\n"South\nend",NA\r\n',
        "sep=;\nPier;Depth;\nNorth, old;3,5;\n;;\nSouth end;NA;",
        "\ufeffPier\tDepth\n\nNorth, old\t3,5\n South end \tNA",
    ],
)
def test_a_csv_file_becomes_a_table(tmp_path, content):
    assert lines(read(tmp_path, "a.csv", content)[0]) == [
        "| Pier | Depth |",
        "| --- | --- |",
        "| North, old | 3,5 |",
        "| South end | NA |",
    ]


@pytest.mark.parametrize("above", ["Piers in 2020,,\n,,", "Exported,2020", "Details,Values,"])
def test_a_row_above_a_csv_table_is_kept_but_is_not_its_header(tmp_path, above):
    [document] = read(tmp_path, "a.csv", f"{above}\n,Depth,Cranes\nNorth,3,1")
    assert lines(document)[0].startswith(above[:7])
    assert lines(document)[1] == "|  | Depth | Cranes |"


def test_each_hit_has_its_headings_and_its_tables_caption_and_header():
    text = (
        "Intro.\n# Vell\n## Piers\nDepths:\n\n| a | b |\n|---|---|\n| 1. X | 2 |\n| 3 | 4 |\n"
        "Deep.\n## Empty\n## Use\n```sh\n# go\n```\n# Orm\nCold. Very wide."
    )
    assert list(cut(text, 16)) == [
        "Intro.",
        "# Vell\n## Piers\nDepths:\n\n| a | b |\n|---|---|\n| 1. X | 2 |",
        "# Vell\n## Piers\nDepths:\n\n| a | b |\n|---|---|\n| 3 | 4 |",
        "# Vell\n## Piers\nDeep.\n## Empty",
        "# Vell\n## Use\n```sh\n# go\n```",
        "# Orm\nCold. Very wide.",
    ]


@given(
    st.lists(st.sampled_from(["# w", "## w", "| w | w |", "|-|-|", "w.", "w", "", "```", "---"]))
)
def test_cutting_loses_no_line_with_a_word(shapes):
    numbered = [shape.replace("w", f"w{number}w") for number, shape in enumerate(shapes)]
    kept = "\n".join(cut("\n".join(numbered), 20)).splitlines()
    assert {line for line in numbered if "w" in line} <= set(kept)


def test_a_long_heading_or_row_is_not_joined_to_the_next_line(tmp_path):
    long = "The tower which stands on the northern shore of the lake"
    text = f"# {long}\nRed.\n{long}\nName | Height\n{long} | 84\nOrm | 12"
    assert read(tmp_path, "a.md", text + "<!-- draft -->")[0].text == text


def test_markdown_keeps_link_text_and_joins_wrapped_lines(tmp_path):
    wrapped = (
        "The tower, which stands on the northern shore of the [lake](a_(b).md), is\n84 m tall."
    )
    [document] = read(tmp_path, "a.md", f"# Vell\n\n{wrapped}\n- one\n- two")
    assert document.title == "Vell"
    assert document.text.endswith("shore of the lake, is 84 m tall.\n- one\n- two")


def test_json_lines_give_their_text_but_never_an_answer(tmp_path):
    lines = [
        '{"Title": "T", "text": "One\u2028two", "url": "https://example.org/"}',
        "",
        '{"answer": "Wrong.", "context": ["Three.", "Four."]}',
        '"Five."',
    ]
    assert read(tmp_path, "a.jsonl", "\r\n".join(lines)) == [
        Hit("T", "One\u2028two", "https://example.org/"),
        Hit("", "Three.\n\nFour.", "a.jsonl#2"),
        Hit("", "Five.", "a.jsonl#3"),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": ', "JSON"),
        ('{"answer": "A."}', "no text"),
        ('{"text": true}', "must be text"),
    ],
)
def test_a_bad_json_line_is_named(tmp_path, line, cause):
    with pytest.raises(InputError, match=rf"a\.jsonl.{{1,7}}2: .*{cause}"):
        read(tmp_path, "a.jsonl", f'{{"text": "Fine."}}\n{line}\n')


@pytest.mark.parametrize("suffix", ["txt", "md", "html", "jsonl"])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8-sig", "मीनार ऊँची है।"),
        ("utf-16", "塔高84米。"),
        ("utf-16-le", "Der Turm ist größer."),
        (
            "cp1252",
            "L’écrivain est né dans la ville de Besançon et a passé son enfance à Paris.",
        ),
        ("cp1250", "Praha je hlavní město České republiky a leží na řece Vltavě uprostřed Čech."),
        ("cp1256", "يقع البرج في المدينة."),
        ("gb18030", "这座塔在城市的北边。"),
    ],
)
def test_documents_are_read_as_people_save_them(tmp_path, suffix, encoding, text):
    content = json.dumps({"text": text}, ensure_ascii=False) if suffix == "jsonl" else text
    [document] = read(tmp_path, f"a.{suffix}", f"{content}\r\n".encode(encoding))
    assert document.text.strip("\n") == text


@pytest.mark.parametrize("saved_as", ["iso8859-2", "utf-8", "utf-16"])
def test_a_page_is_read_in_the_code_page_that_it_declares_unless_it_is_unicode(tmp_path, saved_as):
    page = '<meta charset="ISO-8859-2"><p>Šest věží'.encode(saved_as)
    assert read(tmp_path, "a.html", page)[0].text == "Šest věží"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("é\né\n".encode() + b"\xff", ": it is not UTF-8, and its encoding is unsure"),
        (b"PK\3\4\0\0a", ", line 1: not utf-8 text"),
    ],
)
def test_an_unreadable_document_is_named(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"a\.txt{cause}"):
        read(tmp_path, "a.txt", content)


def test_colour_codes_and_padding_are_not_text(tmp_path):
    assert read(tmp_path, "a.txt", "\x1b[32mRed\x1b[0m\0\0 roof\x1a")[0].text == "Red roof"
