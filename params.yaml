# A copy of conf/, for `dvc params diff`. Once it is edited, it overrides conf/. Checksum: 2519c1cfb5af
name: ensemble
seed: 42
rules: standard
output_dir: null
threads: null
workers: null
memory_gb: null
device: auto
data:
  path: null
  extra_path: null
  target: solvability
  levels: auto
  seed: 1000003
  labels: null
  fen_column: null
  label_column: null
  player_column: null
  true_labels: []
  false_labels: []
  attempts_column: null
  levels_path: null
  id_column: null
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
  special_squares: null
  mix:
    endless:
      weight: 50
    common_boards:
      obstacle_share:
      - 0.05
      - 0.55
      black_fill:
      - 0.35
      - 1.0
      kinds: PNBRQK
      kind_spread: 1.0
      weight: 22
      shapes:
        4x4: 5
        6x6: 3
        5x5: 1
        8x8: 1
    other_boards:
      obstacle_share:
      - 0.05
      - 0.55
      black_fill:
      - 0.35
      - 1.0
      kinds: PNBRQK
      kind_spread: 1.0
      weight: 11
      shapes: 3x3, 3x4, 3x5, 3x6, 3x7, 3x8, 4x3, 4x5, 4x6, 4x7, 4x8, 5x3, 5x4, 5x6,
        5x7, 5x8, 6x3, 6x4, 6x5, 6x7, 6x8, 7x3, 7x4, 7x5, 7x6, 7x7, 7x8, 8x3, 8x4,
        8x5, 8x6, 8x7
    small_tight:
      obstacle_share:
      - 0.1
      - 0.41
      black_fill:
      - 0.55
      - 1.0
      kinds:
        P: 25
        N: 20
        B: 20
        R: 20
        Q: 7
        K: 7
      weight: 12.5
      shapes: 4x4
    large_tight:
      obstacle_share:
      - 0.24
      - 0.66
      black_fill:
      - 0.4
      - 0.92
      kinds:
        P: 25
        N: 20
        B: 20
        R: 20
        Q: 7
        K: 7
      weight: 4
      shapes:
        6x6: 7
        8x8: 1
    squads:
      weight: 0.35
      white_pieces:
      - 2
      - 3
      kinds: PNBRQK
    tight_squads:
      obstacle_share:
      - 0.1
      - 0.41
      black_fill:
      - 0.55
      - 1.0
      kinds:
        P: 25
        N: 20
        B: 20
        R: 20
        Q: 7
        K: 7
      weight: 0.15
      shapes:
        4x4: 2
        5x5: 1
      white_pieces:
      - 2
      - 3
solver:
  states: 1000000
  memory_mb: 256
  cluster: null
split:
  validation: 0.2
  test: 0.1
  group_by: null
  order_by: null
  order_format: null
  stratify: false
  folds: null
  fold: 0
augment:
  symmetry: mirror
  synthetic_unsolvables: 0.0
  near_misses: 0.0
  mined_levels: null
  mined_edits: 14
  drop_prefiltered: true
features: auto
resampler: random
prefilter: auto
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
    tree_rows: 10000
    search:
      min_leaf:
      - 1
      - 30
  brf:
    _target_: echochess.models.forest.BalancedForest
    trees: 100
    min_leaf: 5
    tree_rows: 10000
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
    tree_rows: 10000
    search:
      min_leaf:
      - 1
      - 30
    min_importance: 0.02
  cnn:
    _target_: echochess.models.cnn.ConvNet
    sees_the_graph: auto
    width: 16
    layers: 2
    epochs: null
    batch_size: 128
    learning_rate: 0.008
    search:
      learning_rate:
      - 0.0002
      - 0.01
  rf_oversample:
    _target_: echochess.models.forest.RandomForest
    trees: 100
    min_leaf: 5
    tree_rows: 10000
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
  joint: true
