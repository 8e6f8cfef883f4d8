"""Read the list in an LLM's reply, however the model chose to write it."""

import json
import re

from halluspan.evidence.plan import distinct

# Reasoning runs to its last closing mark: many chat templates put the opening one in the prompt.
_REASONING = re.compile(
    r"\A.*(?:[<\[◁]/(?:\w+:)?(?:think|thinking|thought|reasoning)[>\]▷]|<channel\|>"
    r"|final<\|message\|>|assistantfinal)|[<\[◁](?:think|thinking|thought|reasoning)[>\]▷].*",
    re.DOTALL | re.IGNORECASE,
)
_FENCED = re.compile(r"```(?:[\w-]*[ \t\r]*\n)?(.*?)(?:```|\Z)", re.DOTALL)
# "-5 °C" and "3.5 million" start with no mark.
_MARK = re.compile(r"[-*+–—]\s+|[•·]\s*|-(?=[^\d\s-])|\(?\d{1,3}(?:[.)]\s+|[.)、．）](?=[^\d\s]))")
_WRAPPED = re.compile(r'"([^"]*)"|“([^”]*)”|`([^`]*)`|\*\*([^*]*)\*\*')


def parse_list(reply: str) -> tuple[str, ...]:
    """The items of a dashed, numbered, bare or JSON list, without the talk around it."""
    reply = _REASONING.sub("", reply)
    body = "\n".join(_FENCED.findall(reply)).strip() or reply.replace("```", "")
    if (items := _json_items(body)) is not None:
        return distinct(items)
    lines = [line.strip() for line in body.splitlines()]
    marked = [line[mark.end() :] for line in lines if (mark := _MARK.match(line))]
    bare = [line for line in lines if not line.endswith((":", "："))]
    return distinct(map(_unwrapped, marked or bare))


def _json_items(body: str) -> list[str] | None:
    try:
        value = json.loads(body)
    except ValueError:
        return None
    if isinstance(value, dict):
        value = next((inner for inner in value.values() if isinstance(inner, list)), [])
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else None


def _unwrapped(item: str) -> str:
    match = _WRAPPED.fullmatch(item)
    return "".join(filter(None, match.groups())) if match else item
