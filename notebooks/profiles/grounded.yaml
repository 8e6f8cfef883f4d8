# The detectors `grounded` and `mushroom`. Their results join those of `cpu`.
data: benchmark
evidence: recorded
results: results
baselines: false

runs:
  grounded:
    like: grounded
    keep_predictions: true
    checks:
      ragtruth: 1
      ragtruth-data2txt: 1
      contrast: 1
      "contrast:none": 8
      brief: 2
      tables: 1
      swaps: 1
      additions: 1
      everyday: 1
      joined: 6
      short: 1
      chat: 1
      none: 3
  mushroom:
    title: mushroom
    like: continued
    changes:
      guess: true
      training:
        development: 0.1  # the answers that `grounded` did not train on
        length_power: 0.7
        peak: 0
      decoding: {by_sentence: false, answer_score: false, extent: 0, least: null, false_alarms: 1}
    partners: [xlmr]
    score_on: [contrast, brief, ragtruth-all]
    keep_predictions: true
    checks:
      contrast: 3
      none: 3
  mushroom-plain:
    title: mushroom, from the plain backbone
    like: best
    changes:
      features: {backbone: MoritzLaurer/mDeBERTa-v3-base-mnli-xnli}
      training: {mix: {corrected: {passes: 0.5, vote: 0}}}
    partners: [xlmr]
    score_on: [contrast, brief, ragtruth]

sweeps:
  sources:
    title: The data sources, each left out in turn
    like: grounded
    changes:
      adapter: null
      training:
        epochs: 2
        batch: 16
        variants: null
        mix:
          ragtruth-all: {passes: 1, share: 0.3, answers: 1, vote: 3}
          summedits: {passes: 1, share: 1, answers: 3, vote: 0.5}
          quintd: {passes: 1, share: 0.2, answers: 1}
          vitaminc: {passes: 1, share: 0.4, answers: 1}
          contrast: {passes: 1, share: 0.15, answers: 1, vote: 2}
          everyday: {passes: 1, answers: 1, vote: 1}
          roles: {passes: 1, answers: 1}
          json-records: {passes: 1, share: 0.1, answers: 1}
          arithmetic: {passes: 1, share: 0.2, answers: 1}
          corrected: null
          brief: null
          tables: null
          swaps: null
          additions: null
          joined: null
          traded: null
          tool-calls: null
    trials:
      all: {}
      no RAGTruth: {training: {mix: {ragtruth-all: &none {share: 0}}}}
      no SummEdits: {training: {mix: {summedits: *none}}}
      no QUINTD: {training: {mix: {quintd: *none}}}
      no VitaminC: {training: {mix: {vitaminc: *none}}}
      no written cases: {training: {mix: {contrast: *none, everyday: *none}}}
      no rule-made cases:
        training: {mix: {roles: *none, json-records: *none, arithmetic: *none}}
  ragtruth-size:
    title: The number of RAGTruth's answers
    like: grounded
    changes:
      adapter: null
      training:
        epochs: 2
        batch: 16
        variants: null
        mix:
          ragtruth-all: {passes: 1, answers: 2, vote: 3}
          summedits: null
          quintd: null
          vitaminc: null
          corrected: null
          contrast: null
          brief: null
          tables: null
          swaps: null
          additions: null
          everyday: null
          joined: null
          traded: null
          roles: null
          tool-calls: null
          json-records: null
          arithmetic: null
    axis:
      label: Per cent of RAGTruth's sources
      values: {all: 100, a quarter: 25, a sixteenth: 6.25, none: 0}
    trials:
      all: {}
      a quarter: {training: {mix: {ragtruth-all: {share: 0.25}}}}
      a sixteenth: {training: {mix: {ragtruth-all: {share: 0.0625}}}}
      none: {training: {mix: {ragtruth-all: *none}}}
