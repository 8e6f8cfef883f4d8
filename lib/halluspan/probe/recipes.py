"""The two configs that every run starts from. docs/method.md gives the reason for each value."""

from halluspan.features.config import FeatureConfig
from halluspan.probe.config import (
    AdapterConfig,
    DecodingConfig,
    HeadConfig,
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

RECIPES = {"paper": PAPER, "best": BEST}
