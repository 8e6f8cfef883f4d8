# The paper's own models and search, for a GPU. See docs/gpu.md.
data: benchmark
evidence: duckduckgo
results: results
baselines: false

runs:
  paper-llama-1b:
    changes:
      features: {backbone: meta-llama/Llama-3.2-1B-Instruct, window: 2048}
  paper-llama-1b-no-context:
    like: paper-llama-1b
    changes: {evidence: none}
  paper-llama-3b:
    like: paper-llama-1b
    changes:
      features: {backbone: meta-llama/Llama-3.2-3B-Instruct}
  paper-llama-3b-no-context:
    like: paper-llama-3b
    changes: {evidence: none}
