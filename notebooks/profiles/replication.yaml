# The paper's recipe at the paper's scale, on two open models with Llama's architecture and on
# real search results. Its executed notebooks are those in results/notebooks.
data: benchmark
evidence: recorded-search
results: results
keep_notebooks: true
baselines: false
tables:
  table2: [paper-smollm2-1.7b, paper-smollm2-360m]
  table4: [paper-smollm2-360m, paper-smollm2-1.7b]
  table4_no_context: [paper-smollm2-360m-no-context, paper-smollm2-1.7b-no-context]
  table5: [paper-smollm2-1.7b, paper-smollm2-1.7b-no-context]
  table5_smaller: [paper-smollm2-360m, paper-smollm2-360m-no-context]

runs:
  paper-smollm2-360m:
    keep_predictions: true
    checks: {fp32: 32}
    changes:
      features:
        backbone: HuggingFaceTB/SmolLM2-360M-Instruct
        # The paper's: four sections in one prompt, and five hooks of every block.
        prompt: paper
        hooks: [hook_attn_out, hook_resid_post, ln1.hook_scale, ln2.hook_scale, ln_final.hook_scale]
        layers: null
        window: 2048
      # The paper's two layers with a ReLU. It gives no sizes and no training, so the rest is ours.
      head: {kind: mlp, hidden: 128, dropout: 0.2}
      training: {labels: hard, epochs: 3, batch: 8, learning_rate: 0.002, folds: 3}
      decoding: {rules: [threshold]}
  paper-smollm2-360m-no-context:
    like: paper-smollm2-360m
    keep_predictions: true
    changes: {evidence: none}
  paper-smollm2-1.7b:
    like: paper-smollm2-360m
    keep_predictions: true
    checks: {fp32: 64}
    changes:
      features: {backbone: HuggingFaceTB/SmolLM2-1.7B-Instruct}
  paper-smollm2-1.7b-no-context:
    like: paper-smollm2-1.7b
    keep_predictions: true
    changes: {evidence: none}
