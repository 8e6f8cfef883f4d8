# The detector `xlmr`, the paper's recipe on small models, and the ablations, with UCSC's
# LLM-written evidence.
data: benchmark
evidence: recorded
results: results

runs:
  paper-xlmr:
    keep_predictions: true
    changes:
      features: {window: 320}
  paper-xlmr-no-context:
    like: paper-xlmr
    changes: {evidence: none}
  paper-smollm2-135m:
    like: paper-xlmr
    changes:
      features: {backbone: HuggingFaceTB/SmolLM2-135M-Instruct}
  paper-smollm2-135m-no-context:
    like: paper-smollm2-135m
    changes: {evidence: none}
  xlmr:
    like: best
    keep_predictions: true
    checks: {none: 1, unrelated: 1, fp32: 4, pairs: 1}
  xlmr-seed1:
    like: xlmr
    changes: {seed: 1}
    checks: {pairs: 1}
  xlmr-seed2:
    like: xlmr
    changes: {seed: 2}
    checks: {pairs: 1}

sweeps:
  head:
    title: Settings of the paper's head, on XLM-R
    like: paper-xlmr
    trials:
      64 units, 2 epochs: {head: {hidden: 64}, training: {epochs: 2}}
      128 units, 3 epochs: {head: {hidden: 128}, training: {epochs: 3}}

  ladder:
    title: From the paper's recipe to xlmr, before adapters
    like: paper-xlmr
    cumulative: true
    trials:
      paper's recipe: {}
      soft labels: {training: {labels: soft}}
      three blocks' residuals: {features: {hooks: [hook_resid_post], layers: [5, 7, 9]}}
      plain prompt, shorter window: {features: {prompt: plain, window: 256, answer_share: 0.5}}
      overlap features: {features: {overlap: true}}
      match features: {features: {hooks: [hook_resid_post, hook_match]}}
      sequence head: {head: {kind: sequence}, training: {epochs: 4}}
      fitted decoding:
        decoding:
          {rules: [threshold, expected_iou], by_word: true, calibrate: true, floor: true}
      varied evidence:
        training: {variants: {english: 0.1, none: 0.15, unrelated: 0.1, snippets: 0.1}}
      right answers: {training: {pairs: 0.5}, decoding: {false_alarms: 0.06}}
      three heads: {head: {members: 3}}

  hooks-xlmr:
    title: Hook kinds, XLM-R
    like: paper-xlmr
    trials: &hooks
      all five: {}
      attention output: {features: {hooks: [hook_attn_out]}}
      residual: {features: {hooks: [hook_resid_post]}}
      scales: {features: {hooks: [ln1.hook_scale, ln2.hook_scale, ln_final.hook_scale]}}
  hooks-smollm2:
    title: Hook kinds, SmolLM2
    like: paper-smollm2-135m
    trials: *hooks

  layers-xlmr:
    title: One block's residual, XLM-R
    like: paper-xlmr
    changes: &residual
      features: {hooks: [hook_resid_post]}
    trials:
      block 1: {features: {layers: [1]}}
      block 3: {features: {layers: [3]}}
      block 5: {features: {layers: [5]}}
      block 7: {features: {layers: [7]}}
      block 9: {features: {layers: [9]}}
      block 11: {features: {layers: [11]}}
  layers-smollm2:
    title: One block's residual, SmolLM2
    like: paper-smollm2-135m
    changes: *residual
    trials:
      block 4: {features: {layers: [4]}}
      block 9: {features: {layers: [9]}}
      block 14: {features: {layers: [14]}}
      block 19: {features: {layers: [19]}}
      block 24: {features: {layers: [24]}}
      block 29: {features: {layers: [29]}}

  evidence:
    title: Evidence, with xlmr's features and the paper's head
    like: paper
    changes: &quick
      features:
        prompt: plain
        window: 256
        answer_share: 0.5
        hooks: [hook_resid_post, hook_match]
        layers: [5, 7, 9]
        overlap: true
      training: {labels: soft}
    trials:
      recorded: {}
      recorded in English: {evidence: english}
      none: {evidence: none}
      another record's: {evidence: unrelated}
  selection:
    title: Choice of passages, with xlmr's features and the paper's head
    like: paper
    changes: *quick
    trials:
      by relevance: {}
      by position: {features: {selection: position}}
  size:
    title: Training size, with xlmr's features and the paper's head
    like: paper
    changes: *quick
    trials:
      all records: {}
      a half: {training: {share: 0.5}}
      a quarter: {training: {share: 0.25}}
      an eighth: {training: {share: 0.125}}
  transfer:
    title: Transfer to an unseen language, with xlmr's features and the paper's head
    like: paper
    changes: *quick
    trials:
      ten folds by question: {training: {folds: 10}}
      one language left out: {training: {folds_by: language}}

  # The paper's future work.
  internals-smollm2:
    title: Attention, likelihood, gradients and a mix of the blocks, SmolLM2
    like: paper-smollm2-135m
    changes: *residual
    trials:
      residuals alone: {}
      with attention: &attention {features: {hooks: [hook_resid_post, attention]}}
      with likelihood: {features: {hooks: [hook_resid_post, likelihood]}}
      with gradients: {features: {hooks: [hook_resid_post, gradient]}}
      with all three: {features: {hooks: [hook_resid_post, attention, likelihood, gradient]}}
      a learnt mix of the blocks: {head: {kind: layer_mix}}
  internals-xlmr:
    title: Attention and a mix of the blocks, XLM-R
    like: paper-xlmr
    changes: *residual
    trials:
      residuals alone: {}
      with attention: *attention
      a learnt mix of the blocks: {head: {kind: layer_mix}}
