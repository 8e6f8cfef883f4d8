# The paper's recipe at the paper's scale, on two open models with Llama's architecture and on
# real search results.
data: benchmark
evidence: recorded-search
results: results
baselines: false
tables:
  table2: [paper-smollm2-1.7b, paper-smollm2-360m]
  table4: [paper-smollm2-360m, paper-smollm2-1.7b]
  table5: [paper-smollm2-1.7b, paper-smollm2-1.7b-no-context]

runs:
  paper-smollm2-360m:
    keep_predictions: true
    checks: {fp32: 32}
    changes:
      features: {backbone: HuggingFaceTB/SmolLM2-360M-Instruct, window: 2048}
  paper-smollm2-360m-no-context:
    like: paper-smollm2-360m
    keep_predictions: true
    changes: {evidence: none}
  paper-smollm2-1.7b:
    like: paper-smollm2-360m
    keep_predictions: true
    checks: {fp32: 32}
    changes:
      features: {backbone: HuggingFaceTB/SmolLM2-1.7B-Instruct}
  paper-smollm2-1.7b-no-context:
    like: paper-smollm2-1.7b
    keep_predictions: true
    checks: {fp32: 48}
    changes: {evidence: none}
