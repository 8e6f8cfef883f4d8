# The paper's own models and search, for a GPU. See docs/gpu.md.
data: benchmark
evidence: duckduckgo
results: results
baselines: false
search: {planner: auto, model: gpt-4o-mini}
tables:
  table2: [paper-llama-3b, paper-llama-1b]
  table4: [paper-llama-1b, paper-llama-3b]
  table5: [paper-llama-3b, paper-llama-3b-no-context]

runs:
  paper-llama-1b:
    keep_predictions: true
    changes:
      features: {backbone: meta-llama/Llama-3.2-1B-Instruct, window: 2048}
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
