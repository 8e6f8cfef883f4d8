# The shipped detectors, on both benchmarks and the bundled cases. Its results join those of `cpu`.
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
      <<: &reading {ragtruth: 1, contrast: 1, "contrast:none": 2, brief: 1, short: 1, chat: 1}
      none: 1
      ragtruth-data2txt: 1
      pairs: 1
      fp32: 3
      "ragtruth:fp32": 1
  grounded-seed1:
    title: grounded, seed 1
    like: grounded
    changes: {seed: 1}
    checks: {<<: *reading, none: 1}
  grounded-frozen:
    title: grounded, without adapters
    like: grounded
    changes: {adapter: null}
    checks: *reading
  mushroom:
    title: mushroom
    like: mushroom
    keep_predictions: true
    checks: {none: 1, pairs: 1}
  xlmr:
    title: xlmr
    detector: xlmr
    checks: *reading

sweeps:
  sources:
    title: Each source of training data left out, grounded without adapters
    like: grounded-frozen
    changes: &folds
      training: {development: 0}
    trials:
      all: {}
      no Mu-SHROOM: {training: {own: false, mix: {corrected: {passes: 0}}}}
      no corrected twins: {training: {mix: {corrected: {passes: 0}}}}
      no RAGTruth: {training: {mix: {ragtruth: {passes: 0}}}}
      no VitaminC: {training: {mix: {vitaminc: {passes: 0}}}}
      no contrast cases: {training: {mix: {contrast: {share: 0}, brief: {share: 0}}}}
      no brief cases: {training: {mix: {brief: {share: 0}}}}
  cases:
    title: The number of contrast cases, grounded without adapters
    like: grounded-frozen
    changes: *folds
    axis:
      label: Share of the contrast cases
      values: {none: 0, an eighth: 0.125, a quarter: 0.25, a half: 0.5, all: 1}
    trials:
      all: {}
      a half: {training: {mix: {contrast: {share: 0.5}, brief: {share: 0.5}}}}
      a quarter: {training: {mix: {contrast: {share: 0.25}, brief: {share: 0.25}}}}
      an eighth: {training: {mix: {contrast: {share: 0.125}, brief: {share: 0.125}}}}
      none: {training: {mix: {contrast: {share: 0}, brief: {share: 0}}}}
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
