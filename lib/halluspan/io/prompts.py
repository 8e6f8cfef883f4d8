"""Tell a prompt's passages from its question and its instructions.

A detector cuts a long question, so passages must go to the context. But a bare question under
"You are a helpful assistant" is no evidence. These rules decide only that.
"""

import re

from halluspan.text import PLACEHOLDER, sentence_spans, sentences

LONGEST_QUESTION = 300
_QUESTION = "question|query|frage|pregunta|domanda|fråga|kysymys|otázka|galdera|问题|سؤال|प्रश्न"
_LABELLED = re.compile(rf"(?im)(?<!/)(?:{_QUESTION}|^Q)[* ]*+[:：>][*\s]*+(.+?(?:[?？؟]|$|(?=</)))")
_TYPED = re.compile(r"[^\n:：\d]{0,200}|[^\n:：.。]{0,300}\W*+")
"""What a person types to ask for something: a short line with no figures, or one sentence."""
_LAYOUT = re.compile(r"(?im)</?[\w-]+>|^#+ [^\d\n]{0,30}$|^ *\d+[.)] |\d{1,4} (?=word|sentence)")
_ASKS = re.compile(r"[?？؟:：]\**+$")
_INSTRUCTS = re.compile(
    rf"(?i){_QUESTION}|[ck]ontext|ass?ist[ae]n|avustaja|laguntzaile|助手|助理|مساعد|دستیار|सहायक"
    r"|answer|reply|antwort|r[eéi]s?pon[ds]|\bsvara|vastaa|odpov|erantzun|回答|أجب|پاسخ|उत्तर|你是"
    r"|\b(?:if you|you(?:'re| are| must| should| will)|your (?:task|job|role|goal|name))\b"
    r"|^\W*(?:act|always|avoid|be|cite|do|don.t|explain|follow|give|help|keep|never|only|please"
    r"|provide|say|tell|think|use|write|hello|hi|thanks?|i|wh(?:at|en|ere|ich|o|y)|how|bitte"
    r"|describe|summari[sz]e|list|name|translate|ok|du bist|eres|tu es|vous êtes|sei)\b|^请"
)


def states_facts(prompt: str) -> bool:
    """Whether some clause is no question, no label and, unless it has a figure, no instruction."""
    clauses = sentences(re.sub(r"(?<=: )|(?<=：)", "\n", _LAYOUT.sub("", prompt)))
    stated = (c for c in clauses if not _ASKS.search(c) and not PLACEHOLDER.fullmatch(c))
    return any(re.search(r"\d", clause) or not _INSTRUCTS.search(clause) for clause in stated)


def split_prompt(prompt: str) -> tuple[str, str]:
    """A user message's question, and the rest if that states facts. Of several questions, the one
    nearest an end is asked."""

    def depth(found: tuple[int, int, str]) -> int:
        return min(found[0], len(prompt) - found[1])

    asked = [(a, b, prompt[a:b]) for a, b in sentence_spans(prompt) if prompt[b - 1] in "?？؟"]
    found = [(*label.span(), label[1]) for label in _LABELLED.finditer(prompt)]
    found = found or [one for one in asked if depth(one) <= LONGEST_QUESTION]
    found = [one for one in reversed(found) if len(one[2]) <= LONGEST_QUESTION]
    start, end, question = min(found, key=depth, default=(0, 0, ""))
    rest = (prompt[:start] + prompt[end:]).strip()
    is_typed = not found and _TYPED.fullmatch(prompt)
    return (question.strip(), rest) if not is_typed and states_facts(rest) else (prompt, "")
