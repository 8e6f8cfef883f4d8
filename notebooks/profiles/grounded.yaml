# The default detector, on both benchmarks and the bundled cases. Its results join those of `cpu`.
data: benchmark
evidence: recorded
results: results
keep_notebooks: true
baselines: false

runs:
  grounded:
    title: grounded
    like: grounded
    keep_predictions: true
    checks:
      ragtruth: 1
      contrast: 2
      "contrast:none": 2
      brief: 2
      short: 1
      chat: 1
      none: 3
      fp32: 8
      "ragtruth:fp32": 5

sweeps:
  twins:
    title: The new backbone and corrected twins, for mushroom before adapters
    like: mushroom
    changes:
      decoding: {false_alarms: 0.06}
    trials:
      mDeBERTa: {training: {mix: null}}
      with corrected twins: {}
  continued:
    title: Going on from grounded, on 200 answers about code
    data: code
    like: continued
    changes: {adapter: null}
    trials:
      from grounded: {}
      from the plain backbone: {start: null, training: {epochs: 6, learning_rate: 0.002}}
