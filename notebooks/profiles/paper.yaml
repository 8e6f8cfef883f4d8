# The paper's own models and search, for a GPU. See docs/gpu.md.
data: benchmark
evidence: duckduckgo
allow_failed: 0  # raise it to go on past records whose search always fails
needs_gpu: true
results: results
baselines: false
search: {planner: auto, model: gpt-4o-mini}
tables:
  table2: [paper-llama-3b, paper-llama-1b]
  table4: [paper-llama-1b, paper-llama-3b]
  table5: [paper-llama-3b, paper-llama-3b-no-context]
  table5_smaller: [paper-llama-1b, paper-llama-1b-no-context]

runs:
  paper-llama-1b:
    keep_predictions: true
    changes:
      features:
        backbone: meta-llama/Llama-3.2-1B-Instruct
        # The paper's: four sections in one prompt, and five hooks of every block.
        prompt: paper
        hooks: [hook_attn_out, hook_resid_post, ln1.hook_scale, ln2.hook_scale, ln_final.hook_scale]
        layers: null
        window: 2048
      # The paper's two layers with a ReLU. It gives no sizes and no training, so the rest is ours.
      head: {kind: mlp, hidden: 128, dropout: 0.2}
      training: {labels: hard, epochs: 3, batch: 8, learning_rate: 0.002, folds: 3}
      decoding: {rules: [threshold]}
  paper-llama-1b-no-context:
    like: paper-llama-1b
    changes: {evidence: none}
  paper-llama-3b:
    like: paper-llama-1b
    keep_predictions: true
    changes:
      features: {backbone: meta-llama/Llama-3.2-3B-Instruct}
  paper-llama-3b-no-context:
    like: paper-llama-3b
    changes: {evidence: none}
