import pytest
import torch
import transformers

from halluspan.backbone.llama import BAND, Llama


@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 1e-5), (torch.bfloat16, 0.03)])
@pytest.mark.parametrize(("key_heads", "shared"), [(2, 0), (2, 2), (4, 9)])
@torch.no_grad()
def test_packed_windows_equal_transformers_one_by_one(dtype, error, key_heads, shared):
    torch.manual_seed(0)
    rope = {"rope_type": "llama3", "rope_theta": 5e5, "factor": 32.0, "low_freq_factor": 1.0}
    rope |= {"high_freq_factor": 4.0, "original_max_position_embeddings": 64}
    config = transformers.LlamaConfig(
        vocab_size=50,
        hidden_size=64,
        intermediate_size=96,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=key_heads,
        initializer_range=0.1,
        rope_parameters=rope,
    )
    plain, lengths = transformers.LlamaModel(config).eval(), [2 * BAND + 7, BAND, 3]
    ids = torch.randint(50, (1, sum(lengths)))
    ids[0, lengths[0] : lengths[0] + shared] = ids[0, :shared]
    ids[0, -3:] = ids[0, :3]
    expected = torch.cat([plain(part).last_hidden_state for part in ids.split(lengths, 1)], 1)
    for weight in plain.parameters():
        weight.data = weight.data.to(dtype)
    found = Llama(plain)(ids, lengths)
    assert (found - expected).norm() / expected.norm() < error
