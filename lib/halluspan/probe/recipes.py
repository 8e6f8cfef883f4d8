"""The configs that every run starts from. docs/method.md gives the reason for each value."""

from halluspan.features.config import FeatureConfig
from halluspan.probe.config import (
    AdapterConfig,
    DecodingConfig,
    HeadConfig,
    Portion,
    RunConfig,
    TrainingConfig,
)

PAPER = RunConfig()

BEST = RunConfig(
    features=FeatureConfig(
        prompt="plain",
        window=256,
        answer_share=0.5,
        hooks=("hook_resid_post", "hook_match"),
        layers=(5, 7, 9),
        overlap=True,
    ),
    head=HeadConfig(kind="sequence", members=3),
    training=TrainingConfig(
        labels="soft",
        epochs=4,
        variants={"english": 0.1, "none": 0.15, "unrelated": 0.1, "snippets": 0.1},
        pairs=0.5,
    ),
    adapter=AdapterConfig(),
    decoding=DecodingConfig(
        rules=("threshold", "expected_iou"),
        by_word=True,
        calibrate=True,
        floor=True,
        false_alarms=0.06,
    ),
)

_NLI = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"

GROUNDED = RunConfig(
    features=FeatureConfig(
        backbone=_NLI,
        prompt="entailment",
        window=384,
        answer_share=0.25,
        hooks=("hook_resid_post", "local_overlap", "literals"),
        layers=(6, 8, 10),
    ),
    head=HeadConfig(kind="sequence", members=2),
    training=TrainingConfig(
        labels="soft",
        length_power=0.5,
        variants={"english": 0.15, "none": 0.1},
        mix={
            "contrast": Portion(passes=0.125),
            "brief": Portion(passes=0.18, vote=0.5),
            "ragtruth": Portion(passes=0.75),
            "vitaminc": Portion(passes=0.2, vote=0),
            "corrected": Portion(passes=0.4, vote=0.25),
        },
        development=0.15,
    ),
    adapter=AdapterConfig(
        layers=(5, 6, 7, 8, 9, 10), warm_up=3, warm_up_examples=600, epochs=2, batch=8
    ),
    decoding=DecodingConfig(
        by_word=True, calibrate=True, floor=True, answer_score=True, false_alarms=0.1
    ),
)


def continuing(config: RunConfig, start: str) -> RunConfig:
    """A trained detector's config, for going on with a few hundred records and nothing else."""
    alone = {"mix": None, "variants": None, "pairs": 0, "development": 0, "own": True, "share": 1}
    return config.changed(
        start=start,
        retain=0,
        evidence="given",
        training=alone | {"epochs": 3, "learning_rate": 1e-3, "folds_by": "question"},
        adapter=config.adapter and {"warm_up": 1, "epochs": 2, "learning_rate": 3e-4},
    )


RECIPES = {
    "paper": PAPER,
    "best": BEST,
    "grounded": GROUNDED,
    "continued": continuing(GROUNDED, "grounded"),
}
