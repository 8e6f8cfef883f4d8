# The detectors `grounded` and `mushroom`. Their results join those of `cpu`.
data: benchmark
evidence: recorded
results: results
baselines: false

runs:
  first-round:
    title: grounded, after its first round
    like: grounded
  grounded:
    title: grounded
    like: first-round
    changes:
      start: first-round
      retain: 0.5
      training:
        learning_rate: 0.0002
        peak: 0.5
        mix:
          contrast: {passes: 0.1}
          brief: {passes: 0.3}
          ragtruth: {passes: 0.5}
          vitaminc: {passes: 0.1}
          corrected: {passes: 0.25}
          tables: {passes: 0.5, vote: 0.25}
          swaps: {passes: 0.5, vote: 0.25}
          additions: {passes: 1, vote: 0.25}
      adapter:
        warm_up: 1
        warm_up_examples: 64
        batch: 12
        learning_rate: 0.0006
        head_learning_rate: 0.0006
      decoding: {false_alarms: 0.12}
    keep_predictions: true
    checks:
      ragtruth: 1
      ragtruth-data2txt: 6
      contrast: 2
      "contrast:none": 4
      brief: 2
      tables: 1
      swaps: 1
      additions: 1
      short: 1
      chat: 1
      none: 3
      "ragtruth:fp32": 10
  grounded-seed1:
    title: grounded, with seed 1 in its second round
    like: grounded
    changes: {seed: 1}
    checks: {ragtruth: 1, contrast: 2, short: 1, chat: 1, none: 3}
  mushroom:
    title: mushroom
    like: best
    changes:
      features: &entailment {backbone: MoritzLaurer/mDeBERTa-v3-base-mnli-xnli}
      training: &twins {mix: {corrected: {passes: 0.5, vote: 0}}}
    partners: [xlmr]
    score_on: [contrast, brief, ragtruth]
    keep_predictions: true
    checks:
      none: 3

sweeps:
  twins:
    title: The entailment backbone, with and without corrected twins
    like: best
    changes:
      features: *entailment
      decoding: {answer_score: true}
    trials:
      mDeBERTa: {}
      with corrected twins: {training: *twins}
  sources:
    title: The data sources, each left out in turn
    like: grounded
    changes: &frozen
      start: null
      retain: 0
      adapter: null
      training:
        epochs: 2
        learning_rate: 0.002
        variants: null
        mix:
          contrast: &one-answer {passes: 1, answers: 1}
          brief: *one-answer
          tables: *one-answer
          swaps: *one-answer
          additions: *one-answer
          vitaminc: *one-answer
          ragtruth: {passes: 1}
          corrected: {passes: 0.5}
    trials:
      all: {}
      no Mu-SHROOM: {training: {own: false, mix: {corrected: &none {share: 0}}}}
      no corrected twins: {training: {mix: {corrected: *none}}}
      no RAGTruth: {training: {mix: {ragtruth: *none}}}
      no VitaminC: {training: {mix: {vitaminc: *none}}}
      no contrast cases: &no-cases
        training: {mix: {contrast: *none, brief: *none, tables: *none, swaps: *none, additions: *none}}
  cases:
    title: The number of contrast cases
    like: grounded
    changes: *frozen
    axis:
      label: Per cent of the contrast cases
      values: {none: 0, an eighth: 12.5, half: 50, all: 100}
    trials:
      none: *no-cases
      an eighth:
        training: {mix: {contrast: &a {share: 0.125}, brief: *a, tables: *a, swaps: *a, additions: *a}}
      half:
        training: {mix: {contrast: &b {share: 0.5}, brief: *b, tables: *b, swaps: *b, additions: *b}}
      all: {}
  adapters:
    title: Frozen against adapted
    like: grounded
    trials:
      frozen: *frozen
      adapted: {}
