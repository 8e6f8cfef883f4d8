"""Tokens, offsets and windows, with the two real tokenizers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from halluspan.data.records import Record
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.features.overlap import OVERLAP_FEATURES
from halluspan.features.passages import Passages
from halluspan.features.tokens import tidy_offsets, to_characters, to_tokens
from halluspan.text import sentences, words

PIECES = [
    "北京", "龘", "مرحبا", "می\u200cرود", "क्षत्रिय", "😀", "👩\u200d👩\u200d👧", "the the", "the",
    "</s>", "<s>", "<pad>", "<mask>", "<|im_end|>", "<|endoftext|>", "e\u0301", "ﬁ", "½", "1984",
    " ", "  ", "\n", "\r\n", "\t", "\u200b", "\x00", "\ud83d", ".",
]  # fmt: skip
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=70).map("".join)


@pytest.fixture(
    scope="module", params=["FacebookAI/xlm-roberta-base", "HuggingFaceTB/SmolLM2-135M-Instruct"]
)
def extractor(request):
    config = FeatureConfig(backbone=request.param, window=128, overlap=True, precision="fp32")
    return Extractor(config)


@given(answer=texts, question=texts, context=texts)
def test_each_answer_token_is_read_exactly_once(extractor, answer, question, context):
    example = extractor.prepare(Record(answer, question, context))
    read = [token for w in example.windows for token in w.ids[slice(*w.answer)]]
    assert read == (extractor.tokens.ids(answer) if answer.strip() else [])
    assert all(len(window.ids) <= 128 for window in example.windows)
    assert len(example.text_features) == len(read) and np.isfinite(example.text_features).all()


@given(answer=texts)
def test_each_character_gets_exactly_one_probability(extractor, answer):
    _, offsets = extractor.tokens.encode(answer)
    values = np.random.default_rng(0).uniform(0.1, 1, len(offsets))
    spread = to_characters(values, offsets, len(answer))
    assert spread.shape == (len(answer),) and ((spread >= 0) & (spread <= 1)).all()
    for place, character in enumerate(answer):
        owners = values[(offsets[:, 0] <= place) & (place < offsets[:, 1])]
        assert len(owners) or not character.isalpha()
        if len(owners):
            assert spread[place] == pytest.approx(owners.mean())


def test_a_control_character_at_the_start_shifts_nothing(extractor):
    _, offsets = extractor.tokens.encode("\x1fParis is")
    assert offsets[-2:].tolist() == [[1, 6], [7, 9]]


def test_a_repeated_word_is_marked_only_where_it_was(extractor):
    answer, marked = "Paris Paris Paris", np.array([0.0] * 6 + [1.0] * 5 + [0.0] * 6)
    _, offsets = extractor.tokens.encode(answer)
    assert to_characters(to_tokens(marked, offsets), offsets, 17).tolist() == marked.tolist()


@pytest.mark.parametrize("special", ["</s>", "<s>", "<pad>", "<|im_end|>"])
def test_special_tokens_are_plain_text(extractor, special):
    ids = extractor.tokens.ids(f"Yes.{special} {special}")
    assert not {0, 1, 2} & set(ids)
    assert extractor.tokens.text(ids).count(special) == 2


def test_zero_width_offsets_are_repaired():
    assert tidy_offsets("Hi there", [(0, 0), (2, 2)]).tolist() == [[0, 2], [3, 8]]


def test_a_space_is_marked_only_inside_a_span():
    offsets = np.array([[1, 2], [3, 4], [5, 6]])
    spread = to_characters(np.array([0.9, 0.8, 0.1]), offsets, 7)
    assert spread.tolist() == [0, 0.9, 0.8, 0.8, 0.1, 0.1, 0]


def test_the_prompt_has_the_papers_sections_in_order(extractor):
    [window] = extractor.prepare(Record("In 1937.", "When?", "It opened in 1937.")).windows
    sections = extractor.tokens.text(window.ids).split("###")[1:]
    assert [s.split(":")[0].strip() for s in sections] == [
        "Instruction",
        "Context",
        "Question",
        "Output",
    ]
    assert (
        extractor.tokens.text(window.ids[slice(*window.evidence)]).strip() == "It opened in 1937."
    )


FILLER = " ".join(f"Field {n} of the farm grows barley and oats." for n in range(4600))


def test_a_sentence_at_the_end_of_a_long_context_is_found(extractor):
    context = f"{FILLER} The lighthouse was first lit in 1811."
    record = Record("It was lit in 1911.", "When was the lighthouse lit?", context)
    [window] = extractor.prepare(record).windows
    assert len(context) > 200_000 and len(window.ids) == 128
    assert "first lit in 1811" in extractor.tokens.text(window.ids)
    [window] = Extractor(extractor.config.changed(selection="position")).prepare(record).windows
    assert "1811" not in extractor.tokens.text(window.ids)


def test_each_window_gets_the_evidence_for_its_own_part(extractor):
    answer = "Otters juggle pebbles. " * 15 + "Volcanoes erupt basalt. " * 15
    context = f"{FILLER[:3000]}. Otters hold pebbles daily. Volcanoes emit basalt lava."
    windows = extractor.prepare(Record(answer, "", context)).windows
    first, *_, last = (extractor.tokens.text(w.ids[slice(*w.evidence)]) for w in windows)
    assert "Otters" in first and "Volcanoes" not in first
    assert "Volcanoes" in last and "Otters" not in last


def test_overlap_tells_a_new_number_from_a_supported_one(extractor):
    record = Record("Built 1,932 by Smith, 1957.", "", "It was built in 1932.[57] By Jones.")
    example = extractor.prepare(record)

    def marked(feature):
        values = example.text_features[:, OVERLAP_FEATURES.index(feature)]
        spread = to_characters(values, example.offsets, len(record.answer))
        return "".join(c for c, value in zip(record.answer, spread, strict=True) if value > 0.5)

    assert (marked("new_number"), marked("new_name")) == ("1957", "Smith")


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. J. Smith left on 3. Mai.", "Pi is 3.14!", "Why?"],
        ["北京是首都。", "它很大！"],
        ["दिल्ली राजधानी है।", "यह बड़ा है।"],
        ["ما هي العاصمة؟", "هي القاهرة.", "نعم"],
    ],
)
def test_sentences(parts):
    assert sentences(("" if "。" in parts[0] else " ").join(parts)) == parts


def test_words_match_across_scripts_and_accents():
    assert words("१९४७ ۱۹۴۷ 1,947 Café") == ["1947", "1947", "1947", "cafe"]
    assert words("كتاب عربي") == words("کتاب عربی")


def test_no_shared_term_means_no_nearest_passage():
    assert Passages("Otters swim.").closest("", "火山") is None
    assert Passages("").ranking("Why?", "Because.") == []
