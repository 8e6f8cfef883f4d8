# The bundled sample, with evidence searched in a folder: `make run`. No dataset and no key.
data: sample
evidence: sample
hits_per_query: 1

runs:
  paper-xlmr:
    keep_predictions: true
    changes:
      features: {window: 192}
      training: {epochs: 6}
  paper-xlmr-no-context:
    like: paper-xlmr
    changes: {evidence: none}
  # Without the slow parts of the recipe: adapters, varied evidence and right answers.
  best:
    like: best
    keep_predictions: true
    checks: {none: 1}
    changes:
      adapter: null
      features: {window: 160}
      head: {members: 1}
      training:
        epochs: 8
        pairs: 0
        variants: {english: 0, none: 0, unrelated: 0, snippets: 0}

sweeps:
  layers-xlmr:
    title: One block's residual, XLM-R
    like: paper-xlmr
    changes:
      features: {hooks: [hook_resid_post]}
    trials:
      block 1: {features: {layers: [1]}}
      block 6: {features: {layers: [6]}}
      block 11: {features: {layers: [11]}}
