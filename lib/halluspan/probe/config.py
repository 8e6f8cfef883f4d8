"""A run: one frozen choice of evidence, features, head, training, adapters, decoder and seed."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator

from halluspan.errors import InputError
from halluspan.features.config import FeatureConfig
from halluspan.settings import Settings

Variant = Literal["given", "english", "none", "unrelated", "snippets"]
Rule = Literal["threshold", "expected_iou"]


class HeadConfig(Settings):
    kind: str = "mlp"
    """One of KINDS in heads.py. `mlp` is the paper's two layers."""
    hidden: PositiveInt = 128
    """Units in the first layer."""
    members: PositiveInt = 1
    """Heads trained side by side, whose probabilities are averaged."""
    dropout: float = Field(default=0.2, ge=0, lt=1)
    """On the activations and on the hidden units."""


class Portion(Settings):
    """How a further dataset joins a run's own records."""

    passes: NonNegativeFloat = 1
    """How much of it each epoch draws. Nothing comes twice before all of it has come once."""
    share: float = Field(default=1, ge=0, le=1)
    """The share of its questions or sources that is used at all."""
    answers: PositiveInt | None = None
    """The most answers to one of them that are trained on."""
    vote: NonNegativeFloat = 1
    """Its weight when the decoder is fitted, where all the run's own records weigh 1."""


class TrainingConfig(Settings):
    labels: Literal["hard", "soft"] = "hard"
    """The target: the majority's mark, or the share of annotators."""
    epochs: PositiveInt = 3
    batch: PositiveInt = 8
    """Answers per step."""
    learning_rate: PositiveFloat = 2e-3
    reach: PositiveFloat = 256
    """The layer that reads the activations learns at `learning_rate * reach / width`."""
    length_power: float = Field(default=0.7, ge=0, le=1)
    """A token weighs (answer length) ** -length_power, as the metrics average over answers."""
    peak: NonNegativeFloat = 0
    """The weight of a loss on the likeliest token of each wrong span, or of a right answer."""
    variants: dict[Variant, float] = Field(default_factory=dict)
    """The chance that an epoch sees a record with each other kind of evidence."""
    pairs: float = Field(default=0, ge=0, le=1)
    """The share of the right-and-wrong pairs that each epoch draws."""
    own: bool = True
    """Whether the run's own records are trained on, or only scored."""
    mix: dict[str, Portion] = Field(default_factory=dict)
    """Further registered datasets to train on."""
    development: float = Field(default=0, ge=0, lt=1)
    """In place of folds, a fixed share of every dataset that is never trained on. The decoder is
    then fitted on the finished model's own predictions, adapters and all."""
    folds: int = Field(default=3, ge=2)
    folds_by: Literal["question", "language"] = "question"
    """`language` leaves one language out at a time."""
    share: float = Field(default=1, gt=0, le=1)
    """The share of the training records that is used."""

    @field_validator("mix", "variants", mode="before")
    @classmethod
    def _drop_nulls(cls, values: Any) -> Any:
        """Changes are merged into a recipe, so it takes a null to remove one entry, or all."""
        if isinstance(values, dict):
            return {name: value for name, value in values.items() if value is not None}
        return values or {}

    @field_validator("variants")
    @classmethod
    def _leave_room(cls, variants: dict[Variant, float]) -> dict[Variant, float]:
        if (
            "given" in variants
            or sum(variants.values()) >= 1
            or min(variants.values(), default=0) < 0
        ):
            raise ValueError("chances of other evidence than `given` must sum to less than 1")
        return {kind: chance for kind, chance in variants.items() if chance}

    @property
    def chances(self) -> dict[Variant, float]:
        return {"given": 1 - sum(self.variants.values()), **self.variants}


class AdapterConfig(Settings):
    layers: tuple[int, ...] = Field(default=(4, 5, 6, 7, 8, 9), min_length=1)
    """The blocks whose linear layers get low-rank adapters."""
    rank: PositiveInt = 16
    warm_up: PositiveInt = 2
    """Epochs of the head alone, so that the adapters' first gradients mean something."""
    warm_up_examples: PositiveInt | None = None
    """The most that those epochs see. Only their features are then extracted and stored."""
    epochs: PositiveInt = 3
    batch: PositiveInt = 6
    learning_rate: PositiveFloat = 7e-4
    head_learning_rate: PositiveFloat = 1e-3
    cool_down: PositiveFloat | None = None
    """The rates stay at their peak until this many epochs are left. By default they start to fall
    after a tenth of the steps."""
    reasons: NonNegativeFloat = 0
    """The weight of the loss for each span's kind and evidence. With 0, neither is learnt."""
    workers: PositiveInt = 1
    """On a CPU, the threads that share each step. Their number acts like another seed."""


class DecodingConfig(Settings):
    rules: tuple[Rule, ...] = Field(default=("threshold",), min_length=1)
    """The rules that cross-validation chooses among."""
    by_word: bool = False
    """Give all the characters of a word their mean probability."""
    by_sentence: bool = False
    """End a span with its sentence, so that errors side by side each get a kind and evidence."""
    calibrate: bool = False
    """Fit Platt scaling."""
    floor: bool = False
    """Set low probabilities to 0 in soft labels, where gold labels tie."""
    answer_score: bool = False
    """Fit the chance that an answer holds an error, and mark only answers where it is high."""
    extent: NonNegativeFloat = 0
    """In that chance, the weight of how many characters are doubtful, beside the likeliest one."""
    least: float | None = None
    """However long the answer, the log-odds of its likeliest character gain at least this."""
    false_alarms: float = Field(default=1, ge=0, le=1)
    """The share of right answers that may get a span, out of fold. Without `answer_score`, only
    those of the pairs count."""
    error_rate: float | None = Field(default=None, gt=0, lt=1)
    """The share of wrong answers that the score and its gate are fitted for; by default that of
    the held-out answers. With it, the gate is the one with the best F1 over answers."""


def check_threshold(threshold: float | None) -> None:
    """Refuse a user's threshold that no probability could be compared with."""
    if threshold is not None and not 0 < threshold <= 1:
        raise InputError(f"The threshold must be above 0 and at most 1, not {threshold}.")


class RunConfig(Settings):
    evidence: Variant = "given"
    """The evidence that the run trains and predicts with."""
    features: FeatureConfig = FeatureConfig()
    head: HeadConfig = HeadConfig()
    training: TrainingConfig = TrainingConfig()
    adapter: AdapterConfig | None = None
    decoding: DecodingConfig = DecodingConfig()
    seed: int = 0
    start: str | None = None
    """A trained detector, by name or folder, whose head and adapters training goes on from."""
    retain: float = Field(default=0, ge=0, lt=1)
    """How far the trained weights go back towards those of `start`, so that less is forgotten."""
    partners: tuple[str, ...] = ()
    """Shipped detectors whose probabilities are averaged with this one's."""
    guess: bool = False
    """Check an answer with no evidence unasked, even with the prompt `entailment`. It suits a
    benchmark on which nearly every answer is wrong."""
