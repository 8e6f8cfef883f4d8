"""How evidence is searched for, apart from where: the options of commands and profiles."""

from typing import Literal

from pydantic import ConfigDict, PositiveFloat, PositiveInt

from halluspan.settings import Settings

Planner = Literal["auto", "llm", "rules"]
MODEL = "gpt-4o-mini"
RESULTS = 3


class SearchConfig(Settings):
    """The options of a `Retriever`."""

    model_config = ConfigDict(ser_json_inf_nan="strings")

    planner: Planner = "auto"
    """Who writes the queries. `auto` asks an LLM if one is set up and the text leaves anyway."""
    model: str = MODEL
    """The LLM that writes claims and queries."""
    rate: PositiveFloat | None = None
    """Requests a second to each service, or inf; by default, what the service allows."""
    results: PositiveInt = RESULTS
    """Hits per query."""
