# The paper's recipe on a small decoder and the bundled sample, with evidence searched in a folder:
# `make run`. It needs no dataset and no key.
data: sample
evidence: sample
hits_per_query: 1
tables:
  table2: [paper-smollm2-135m]
  table4: [paper-smollm2-135m-half, paper-smollm2-135m]
  table5: [paper-smollm2-135m, paper-smollm2-135m-no-context]

runs:
  paper-smollm2-135m:
    keep_predictions: true
    changes:
      features:
        backbone: HuggingFaceTB/SmolLM2-135M-Instruct
        prompt: paper
        hooks: [hook_attn_out, hook_resid_post, ln1.hook_scale, ln2.hook_scale, ln_final.hook_scale]
        # The window, the head and the folds are smaller than the replication's, to save time.
        window: 320
      head: {kind: mlp, hidden: 32}
      training: {folds: 2}
  paper-smollm2-135m-no-context:
    like: paper-smollm2-135m
    changes: {evidence: none}
  # Its first 15 blocks stand in for a smaller model, and cost no further pass.
  paper-smollm2-135m-half:
    like: paper-smollm2-135m
    changes:
      features:
        hooks: [hook_attn_out, hook_resid_post, ln1.hook_scale, ln2.hook_scale]
        layers: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14]

sweeps:
  layers:
    title: One block's residual
    like: paper-smollm2-135m
    changes:
      features: {hooks: [hook_resid_post]}
    axis: {label: Block, values: {block 4: 4, block 14: 14, block 24: 24}}
    trials:
      block 4: {features: {layers: [4]}}
      block 14: {features: {layers: [14]}}
      block 24: {features: {layers: [24]}}
