# @package _global_
# A decision that fits in one ONNX file, with an FPR of at most 1%: echochess export RUN --format onnx
defaults:
  - override /preset: endless
  - override /model: graph_net
  - override /threshold: guaranteed

name: portable
features: post # no member reads them, and these are the quickest
prefilter: none
budget:
  minutes: 10
data:
  levels: 300000
  fresh_levels: 300000
split:
  validation: 0.03
  test: 0.05
threshold:
  max_fpr: 0.01
  confidence: 0.999
  calibration_share: 0.6
augment:
  symmetry: none
  mined_levels: 0
members:
  graph_net:
    stream: auto
    muon: true
    layers: 5
    epochs: 100 # the budget ends it first
    patience: null
