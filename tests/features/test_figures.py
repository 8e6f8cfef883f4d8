import pytest

from halluspan.data.records import Record
from halluspan.features.extractor import Extractor
from halluspan.features.figures import FIGURE_FEATURES, figure_features
from halluspan.probe.recipes import GROUNDED


@pytest.fixture(scope="module")
def extractor():
    return Extractor(GROUNDED.features.changed(short_context=200))


@pytest.mark.parametrize(
    ("context", "right", "wrong", "feature"),
    [
        ("It holds 1,200 litres.", "1.200", "1.250", "in_evidence"),
        ("12.31% came late.", "about 12%", "about 21%", "rounded"),
        ("Sales were $3,418,000.", "$3.4 million", "$4.3 million", "rounded"),
        ("人口为356200人。", "35.6万", "36.5万", "rounded"),
        ("Of 52 seats, 37 are taken.", "15 are free", "17 are free", "sum_or_product"),
        ("Soup 8, fish 21, cake 6.", "35 in all", "37 in all", "sum_or_product"),
        ("En biljett kostar 85.", "Fyra kostar 340", "Fyra kostar 350", "sum_or_product"),
        ("From 09:15 to 11:45.", "2.5 hours", "3.5 hours", "sum_or_product"),
        ("Sales went from 200 to 254.", "up 27%", "up 31%", "ratio"),
        ('{"Friday": "9:0-21:0"}', "until 9 PM", "until 7 PM", "same_time"),
        ("start: 2026-03-09T14:30:00", "à 14 h 30", "à 14 h 40", "same_time"),
        ("会议时间：15:00", "下午3点", "下午4点", "same_time"),
        ("It starts at 15:00 UTC. You are at UTC+2.", "5 pm", "6 pm", "shifted_time"),
        ("Fixed in 5.2.11.", "Use 5.2.11", "Use 5.11.2", "same_code"),
        ("Your code is QX7R42.", "QX7R42", "QX4R72", "same_code"),
    ],
)
def test_a_figure_that_follows_from_the_evidence(extractor, context, right, wrong, feature):
    one, other = (
        figure_features(extractor.prepare(Record(answer, "", context))) for answer in (right, wrong)
    )
    column = FIGURE_FEATURES.index(feature)
    assert one[:, column].max() > 0.6 and other[:, column].max() == 0


def test_the_question_is_no_evidence(extractor):
    record = Record("It has 12 floors.", "Why has it 12 floors?", "It has 8 floors.")
    found = dict(
        zip(FIGURE_FEATURES, figure_features(extractor.prepare(record)).max(0), strict=True)
    )
    assert (found["in_evidence"], found["only_in_question"]) == (0, 1)


def test_a_short_context_is_read_whole_and_only_where_the_config_says(extractor):
    steps = [f"The database shop was backed up in part {n}." for n in range(12)]
    record = Record(steps[0], "", "\n".join([*steps, "exit status 1"]))
    released = Extractor(GROUNDED.features.changed(short_context=0))
    read = [one.tokens.text(one.prepare(record).windows[0].ids) for one in (extractor, released)]
    assert ["exit status" in text for text in read] == [True, False]
