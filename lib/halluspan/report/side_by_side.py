"""One answer twice in a notebook: with its gold spans, and with the predicted ones."""

from html import escape

from IPython.display import HTML

from halluspan.data.records import Labels, Record
from halluspan.highlight import marked_html
from halluspan.metrics import iou
from halluspan.text import printable

_CELL = 'style="width:50%;text-align:start;vertical-align:top"'


def side_by_side(record: Record, predicted: Labels) -> HTML:
    """This shows the record's text: keep it out of a notebook that is shared without the data."""
    length = len(record.answer)
    overlap = iou(record.gold.mask(length), predicted.mask(length))
    sides = {"Gold": record.gold, f"Predicted (IoU {overlap:.2f})": predicted}
    titles = "".join(f"<th {_CELL}>{title}</th>" for title in sides)
    answers = "".join(
        f"<td {_CELL}>{marked_html(record.answer, labels.hard, record.lang)}</td>"
        for labels in sides.values()
    )
    name, question = (escape(printable(str(text))) for text in (record.id, record.question))
    return HTML(
        f"<p>{name}: <bdi>{question}</bdi></p>"
        f'<table style="width:100%"><tr>{titles}</tr><tr>{answers}</tr></table>'
    )
