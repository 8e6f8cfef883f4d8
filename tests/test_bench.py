"""That the benchmark measures what it says. Its times are never asserted."""

import subprocess
import sys

import pytest
import tiny
import torch

from halluspan.bench import detection, shapes
from halluspan.bench.timing import peak_megabytes
from halluspan.datasets.sample import BUNDLED, load_sample
from halluspan.detector import Detector

RECORDS = load_sample()[32:36]


def test_peak_memory_counts_what_is_held_at_once():
    def work():
        for _ in range(3):
            torch.zeros(1_000_000)

    assert peak_megabytes(work, torch.device("cpu")) == pytest.approx(4, abs=0.01)


def test_random_weights_go_through_extraction_and_training():
    report = shapes.measure(tiny.LLAMA, RECORDS, repeats=1, long=512)
    assert report["features"] == 199 and report["difference_fp32"] < 1e-3
    assert report["memory_ratio_fp32"] < 0.5
    assert {"speedup_fp32", "speedup_tuned", "head_training_tokens_per_second"} < set(report)


def test_detection_and_growth_report_their_ratios(tiny_detector):
    detector = Detector.load(tiny_detector)
    report = detection.measure(detector, RECORDS, 1) | detection.measure_growth(
        detector, RECORDS, 1
    )
    assert report["mean_difference_from_fp32"] == 0
    assert report["speedup"] == pytest.approx(
        report["records_per_second"] / report["records_per_second_pipeline"]
    )
    assert {"share_of_matmul_peak", "time_ratio_context", "memory_ratio_records"} < set(report)


@pytest.mark.parametrize("arguments", [["--help"], ["score", *[str(BUNDLED / "sample.jsonl")] * 2]])
def test_light_commands_do_not_import_torch(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "halluspan", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports and " torch" not in imports
