# The detectors `grounded` and `mushroom`. Their results join those of `cpu`.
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
      ragtruth-data2txt: 6
      contrast: 2
      "contrast:none": 2
      brief: 2
      short: 1
      chat: 1
      none: 3
      fp32: 8
      "ragtruth:fp32": 5
  mushroom:
    title: mushroom
    detector: xlmr
    partners: [grounded]
    score_on: [contrast, brief, ragtruth]
    keep_predictions: true
    checks:
      none: 3

sweeps:
  twins:
    title: The entailment backbone, with and without corrected twins
    like: best
    changes:
      features: {backbone: MoritzLaurer/mDeBERTa-v3-base-mnli-xnli}
      decoding: {answer_score: true}
    trials:
      mDeBERTa: {}
      with corrected twins:
        training: {mix: {corrected: {passes: 0.5, vote: 0}}}
  continued:
    title: Going on from grounded, on 200 answers about code
    data: code
    like: continued
    changes: {adapter: null}
    trials:
      from grounded: {}
      from the plain backbone: {start: null, training: {epochs: 6, learning_rate: 0.002}}
