"""What the server takes and gives. These models write /openapi.json, and that writes its page.

They validate nothing: a record is read like a row of a file, which allows more shapes.
"""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from halluspan.data.records import Span

EXAMPLE = {
    "question": "When did the bridge open?",
    "answer": "It opened in 1942.",
    "context": "The bridge opened in 1937.",
}


class Record(BaseModel):
    """One answer to check. Chats and other tools' exports are read too, as in a file."""

    answer: str = Field(description="The text to check.")
    context: str | list[str] = Field("", description="The evidence: a text, or passages.")
    question: str = Field("", description="What the answer replies to.")
    id: str | int = Field("", description="Unique in its request. Default: a running number.")
    lang: str = Field("", description="A language code, such as de.")


class Result(BaseModel):
    """The verdict on one record. If it was not checked, every field that may be null is."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    id: str | int = Field(description="The record's.")
    lang: str = Field(description="The record's, or und.")
    flagged: bool | None = Field(description="Whether the answer has any span.")
    score: float | None = Field(description="The chance that it holds an error, from 0 to 1.")
    spans: list[Span] | None = Field(description="Offsets count code points, end excluded.")
    hard_labels: list[list[int]] | None = Field(description="Each span's start and end.")
    soft_labels: list[dict[str, float]] | None = Field(description="Runs of start, end and prob.")
    guessing: bool | None = Field(description="Whether it was checked with no evidence.")
    evidence_error: str = Field("", description="Why it was not checked. Absent if it was.")


class Error(BaseModel):
    """The body of any status but 200."""

    detail: str = Field(description="The cause.")


_ERRORS = {
    400: "The body is not JSON in UTF-8, or the address has an unknown option.",
    408: "The body did not arrive in time.",
    413: "The request is over a limit, which the message names.",
    422: "A record is bad, such as one with no answer. The message has its number.",
    500: "The detector failed on a record. The message has its id.",
    503: "The queue is full. Retry-After gives the seconds to wait.",
}
_GUESS = "Check records that have no evidence too. Most right answers are then flagged."
_RECORD = Record.model_json_schema()
_BODY = {"schema": {"anyOf": [_RECORD, {"type": "array", "items": _RECORD}]}, "example": EXAMPLE}

DETECT: dict[str, Any] = {
    "response_model": Result | list[Result],
    "responses": {code: {"model": Error, "description": text} for code, text in _ERRORS.items()},
    "openapi_extra": {
        "requestBody": {"required": True, "content": {"application/json": _BODY}},
        "parameters": [
            {"name": "guess", "in": "query", "description": _GUESS, "schema": {"type": "boolean"}}
        ],
    },
}
"""FastAPI's arguments for POST /v1/detect."""
