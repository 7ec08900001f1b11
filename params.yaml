# A copy of conf/, for `dvc params diff`. Once it is edited, it overrides conf/. Checksum: 9630fa18c32e
name: ensemble
seed: 42
output_dir: null
threads: null
workers: null
memory_gb: null
device: auto
data:
  path: null
  levels: 50000
  seed: 1000003
  labels: null
  fen_column: null
  label_column: null
  max_reject_share: 0.05
  max_disputed_share: 0.2
  lookalikes: auto
  fresh_levels: null
generator:
  shapes:
    quad: 0.22
    rectangle: 0.38
    full: 0.4
    frame: 0.0
  obstacle_share:
  - 0.1
  - 0.35
  black_share:
  - 0.25
  - 0.5
  white_pieces:
  - 1
  - 1
  kinds: NBRQK
  piece: null
  square: null
  black_fill: null
  kind_spread: 0.0
  mix: {}
solver:
  states: 1000000
  memory_mb: 256
  cluster: null
split:
  validation: 0.2
  test: 0.1
  folds: null
  fold: 0
augment:
  symmetry: mirror
  synthetic_unsolvables: 0.0
  near_misses: 0.0
  mined_levels: null
features: narrowed
resampler: random
prefilter: graph
voting: majority
budget:
  minutes: null
  network_share: 1.0
search:
  trials: 0
report:
  solver_race: false
  plots: true
cache:
  enabled: true
  dir: .cache/echochess
  max_gb: 5
tracking:
  uri: null
  experiment: ${oc.env:MLFLOW_EXPERIMENT_NAME,echochess}
  group: null
  label: null
members:
  rf:
    _target_: echochess.models.forest.RandomForest
    trees: 100
    min_leaf: 5
    search:
      min_leaf:
      - 1
      - 30
  brf:
    _target_: echochess.models.forest.BalancedForest
    trees: 100
    min_leaf: 5
    search:
      min_leaf:
      - 1
      - 30
  xgb:
    _target_: echochess.models.boosting.BoostedTrees
    trees: 100
    depth: 6
    learning_rate: 0.3
    min_child_weight: 5
    balance: true
    search:
      depth:
      - 3
      - 10
      learning_rate:
      - 0.02
      - 0.5
      min_child_weight:
      - 0.5
      - 20.0
  rf_top_features:
    _target_: echochess.models.forest.RandomForest
    trees: 100
    min_leaf: 5
    search:
      min_leaf:
      - 1
      - 30
    min_importance: 0.02
  cnn:
    _target_: echochess.models.cnn.ConvNet
    epochs: 8
    batch_size: 128
    learning_rate: 0.002
    search:
      learning_rate:
      - 0.0002
      - 0.01
  rf_oversample:
    _target_: echochess.models.forest.RandomForest
    trees: 100
    min_leaf: 5
    search:
      min_leaf:
      - 1
      - 30
    oversample: true
  xgb_oversample:
    _target_: echochess.models.boosting.BoostedTrees
    trees: 100
    depth: 6
    learning_rate: 0.3
    min_child_weight: 5
    balance: true
    search:
      depth:
      - 3
      - 10
      learning_rate:
      - 0.02
      - 0.5
      min_child_weight:
      - 0.5
      - 20.0
    oversample: true
threshold:
  rule: post
  max_fpr: null
