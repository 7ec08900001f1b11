# The defaults of `python -m train`. docs/experiments.md explains every key.
defaults:
  - _self_
  - preset: mixed
  - model: [rf, brf, xgb, rf_top_features, cnn, rf_oversample, xgb_oversample]
  - threshold: auto
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

name: ensemble
seed: 42
rules: standard # promotion, portals, power_up, unknown, or your own class as MODULE.NAME
output_dir: null # outputs/NAME-DATE-TIME
threads: null # all cores; a network takes one unless this is set
workers: null # members fitted at once, each in a process of its own; one for each core
memory_gb: null # a run that would need more is refused; the machine's or its container's
device: auto

data:
  path: null # generate levels, and label them with the solver
  extra_path: null # a second file, for training alone
  target: solvability # or win_rate, for which see +experiment=win_rate
  levels: auto # 50000, or 10000 under other rules. A file is topped up to it; null sizes it by budget.minutes
  seed: 1000003 # apart from the small seeds that people pick for fresh levels
  labels: null # correct, audit, given or solver; correct for a file
  fen_column: null
  label_column: null
  player_column: null
  true_labels: [] # the only words for solvable, or for a win
  false_labels: [] # the only words for unsolvable, or for a loss; rows with any other word are then left out
  attempts_column: null # for a log of counts; the label column is then a number of wins
  levels_path: null # a table of levels, for a file that has only their ids
  id_column: null # the column of those ids, in both
  max_reject_share: 0.05
  max_disputed_share: 0.2 # labels=correct stops if the solver disproves more of the labels than this
  lookalikes: auto # more levels from a file's own rows: auto, shuffles, edits or none
  fresh_levels: null # drawn to widen validation, and as many for test; null sizes it by data.levels

generator: # Endless levels. A change to any of these keys replaces the default preset's mix
  shapes: { quad: 0.22, rectangle: 0.38, full: 0.40, frame: 0.0 } # or any board up to 8x8, as in shapes=4x4
  obstacle_share: [0.10, 0.35]
  black_share: [0.25, 0.50]
  white_pieces: [1, 1]
  kinds: NBRQK # or weights, such as { P: 3, N: 1 }
  piece: null # the carry-over piece, such as N
  square: null # and its square, such as c3
  black_fill: null # in place of black_share: a range of shares of the squares that the others leave
  kind_spread: 0.0 # above 0, each level draws its own weights for the kinds
  special_squares: null # a range for the number of `o` squares; by default, what the rules ask for
  mix: {} # named parts, each with a weight and its own values for the keys above

solver:
  states: 1000000
  memory_mb: 256
  cluster: null # a Dask scheduler's address, or local:N

split:
  validation: 0.2
  test: 0.1
  group_by: null # a column whose groups each stay in one split
  order_by: null # a column of numbers or ISO dates; the newest rows are held out
  order_format: null # for any other dates, as in '%d/%m/%Y'; or number, or version
  stratify: false # exact shares of each class, but a level's split then depends on the other rows
  folds: null
  fold: 0

augment:
  symmetry: mirror # none, mirror or full
  synthetic_unsolvables: 0.0 # these two are shares of the training levels to derive new ones from
  near_misses: 0.0
  mined_levels: null # searched for unsolvable ones that the pre-filter misses; null sizes it by data.levels
  mined_edits: 14 # edits that are drawn of each of those
  drop_prefiltered: true # train only on levels that pass the pre-filter

features: auto # aggregates under the standard rules. Also narrowed, graph, post, twins, or your own as MODULE.NAME
resampler: random # for members with `oversample`: none, random, smote, borderline_smote or adasyn
prefilter: auto # graph under the standard rules, and none under others. Also post
voting: majority # majority, mean_score, mean_vote, agreement or weighted

budget:
  minutes: null
  network_share: 1.0 # of those minutes, for training the networks; those that must take turns share it evenly

search:
  trials: 0 # for each member with a `search` space

report:
  solver_race: false
  plots: true

cache:
  enabled: true
  dir: .cache/echochess
  max_gb: 5

tracking:
  uri: null # $MLFLOW_TRACKING_URI, or else sqlite:///mlflow.db
  experiment: ${oc.env:MLFLOW_EXPERIMENT_NAME,echochess}
  group: null # a multirun gets one of its own
  label: null # added to the run's name in MLflow, before its overrides

hydra:
  output_subdir: null
  callbacks:
    hide_passwords:
      _target_: echochess.pipeline.main.HidePasswords
  run:
    dir: .
  sweep:
    dir: outputs/sweep-${now:%Y%m%d-%H%M%S-%f}
    subdir: .
  job:
    chdir: false
