"""Other machines and a failing hub, simulated."""

import json
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import pytest
import torch
from huggingface_hub.errors import LocalEntryNotFoundError

from halluspan.backbone import checkpoint, device, int8
from halluspan.backbone.int8 import Int8Linear
from halluspan.errors import HalluspanError, InputError

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def forgetful():
    yield
    for remembered in (device.works, device._int8_is_faster, device._cuda_fault):
        remembered.cache_clear()


@pytest.mark.parametrize("fault", [AttributeError("no qlinear_prepack"), RuntimeError("no oneDNN")])
def test_without_int8_operators_auto_avoids_them_and_asking_says_why(monkeypatch, fault):
    def missing(*_):
        raise fault

    device.works.cache_clear()
    monkeypatch.setattr(int8.Int8Matrix, "__init__", missing)
    assert device.pick_precision("auto", CPU) in ("fp32", "bf16")
    with pytest.raises(InputError, match="no working int8 operators"):
        device.pick_precision("int8", CPU)


def test_int8_that_runs_but_is_wrong_is_not_used(monkeypatch):
    device.works.cache_clear()
    monkeypatch.setattr(int8.Int8Linear, "product", lambda self, x: x)
    assert not device.works(Int8Linear)


@pytest.mark.skipif(
    not device.works(Int8Linear), reason="this build of torch has no int8 operators"
)
def test_an_unwritable_cache_does_not_stop_the_choice_of_precision(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HALLUSPAN_CACHE", str(tmp_path / "file" / "cache"))
    monkeypatch.setattr(device.timeit, "timeit", lambda work, **_: 1.0)
    device._int8_is_faster.cache_clear()
    assert device._int8_is_faster() is False


def test_a_card_that_the_build_cannot_use_gives_the_cpu_and_a_notice(monkeypatch, caplog):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.delenv("HALLUSPAN_DEVICE")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert device.pick_device() == CPU
    assert "no kernel image" in caplog.text and "Running on the CPU" in caplog.text
    with pytest.raises(InputError, match="cannot use cuda:1"):
        device.pick_device("cuda:1")


def test_a_driver_that_is_too_old_is_named(monkeypatch, caplog):
    def too_old(*_, **__):
        raise RuntimeError("The NVIDIA driver on your system is too old (found version 12040).")

    monkeypatch.delenv("HALLUSPAN_DEVICE")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(device.shutil, "which", lambda program: program)
    monkeypatch.setattr(torch, "ones", too_old)
    assert device.pick_device() == device.pick_device() == CPU
    assert caplog.text.count("driver on your system is too old") == 1


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (401, r"is awaiting a review\. Request access at .*Llama-3.2.*HF_TOKEN"),
        (429, r"limiting requests \(HTTP 429\)"),
        (503, r"is failing \(HTTP 503\)"),
        (None, "no network"),
    ],
)
@pytest.mark.parametrize("failing", ["hf_hub_download", "snapshot_download"])
def test_a_model_that_cannot_be_had_says_what_to_do(monkeypatch, failing, status, message):
    def refuse(*_, **__):
        cause = OSError("from the hub")
        said = {"X-Error-Message": "Your request is awaiting a review."}
        cause.response = status and SimpleNamespace(status_code=status, headers=said)
        raise LocalEntryNotFoundError("not here") from cause

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: "commit/config.json")
    monkeypatch.setattr(huggingface_hub, failing, refuse)
    with pytest.raises(HalluspanError, match=message):
        checkpoint.locate("meta-llama/Llama-3.2-1B-Instruct")


def test_a_download_takes_the_commit_that_the_files_are_served_at(monkeypatch, tmp_path):
    held = tmp_path / ("a" * 40)
    held.mkdir()
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (held / name).touch()

    def snapshot(name, revision, **_):
        return tmp_path / (revision or "listed-but-not-held")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda _, file, **__: held / file)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot)
    assert checkpoint.locate("some/model").revision == held.name


def test_a_download_by_revision_is_found_offline_without_one(monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    whole, partial = (tmp_path / "models--some--model" / "snapshots" / (c * 40) for c in "ab")
    for folder, names in ((whole, ["tokenizer.json", "model.safetensors"]), (partial, [])):
        folder.mkdir(parents=True)
        for name in ["config.json", *names]:
            (folder / name).touch()
    assert checkpoint.locate("some/model").revision == "a" * 40


def test_a_peek_fetches_no_weights(monkeypatch, tmp_path):
    def snapshot(name, revision, allow_patterns):
        for file in ("config.json", "tokenizer.json", "model.safetensors"):
            if any(Path(file).match(pattern) for pattern in allow_patterns):
                (tmp_path / file).touch()
        return tmp_path

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda _, file, **__: tmp_path / file)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot)
    assert not list(checkpoint.peek("some/model").folder.glob("*.safetensors"))
    assert list(checkpoint.locate("some/model").folder.glob("*.safetensors"))


def test_a_half_downloaded_model_is_not_used(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": {"a": "two"}}))
    with pytest.raises(HalluspanError, match=r"has no tokenizer\.json, two"):
        checkpoint.locate(str(tmp_path))
