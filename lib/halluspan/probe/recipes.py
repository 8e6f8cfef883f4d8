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
        short_context=200,
        hooks=("hook_resid_post", "local_overlap", "literals", "figures"),
        layers=(6, 8, 10),
    ),
    head=HeadConfig(kind="sequence", members=2),
    training=TrainingConfig(
        labels="soft",
        length_power=0.3,
        peak=1,
        variants={"english": 0.15, "none": 0.1},
        mix={
            "ragtruth-all": Portion(passes=0.25, vote=3),
            "summedits": Portion(passes=0.1, vote=0.5),
            "quintd": Portion(passes=0.03, vote=0),
            "vitaminc": Portion(passes=0.08, vote=0),
            "corrected": Portion(passes=0.15, vote=0),
            "contrast": Portion(passes=0.08, vote=2),
            "brief": Portion(passes=0.09, vote=0),
            "tables": Portion(passes=0.15, vote=0),
            "swaps": Portion(passes=0.25, vote=0.25),
            "additions": Portion(passes=0.25, vote=0),
            "everyday": Portion(passes=0.4, vote=1),
            "joined": Portion(passes=0.012, vote=0),
            "traded": Portion(passes=0.13, vote=0),
            "roles": Portion(passes=0.2, vote=0),
            "tool-calls": Portion(passes=0.2, vote=0),
            "json-records": Portion(passes=0.08, vote=0),
            "arithmetic": Portion(passes=0.12, vote=0),
        },
        development=0.1,
    ),
    adapter=AdapterConfig(
        layers=(5, 6, 7, 8, 9, 10),
        rank=32,
        warm_up_examples=500,
        epochs=4,
        batch=24,
        learning_rate=5e-4,
        cool_down=1.25,
        reasons=0.3,
        workers=2,
    ),
    decoding=DecodingConfig(
        rules=("threshold", "expected_iou"),
        by_word=True,
        by_sentence=True,
        calibrate=True,
        floor=True,
        answer_score=True,
        extent=1.5,
        least=0.5,
        false_alarms=0.1,
        error_rate=0.25,
    ),
)


def continuing(config: RunConfig, start: str) -> RunConfig:
    """A trained detector's config, for going on with a few hundred records and nothing else."""
    alone = {"mix": None, "variants": None, "pairs": 0, "development": 0, "own": True, "share": 1}
    briefly = {"warm_up": 1, "epochs": 2, "batch": 12, "learning_rate": 3e-4, "cool_down": None}
    return config.changed(
        start=start,
        retain=0,
        evidence="given",
        training=alone | {"epochs": 3, "learning_rate": 1e-3, "folds_by": "question"},
        adapter=config.adapter and briefly,
        decoding={"error_rate": None},
    )


RECIPES = {
    "paper": PAPER,
    "best": BEST,
    "grounded": GROUNDED,
    "continued": continuing(GROUNDED, "grounded"),
}
