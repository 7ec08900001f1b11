# What the releases at commits 50aa0e7 and 25a5994 offer. Add to this file; never take from it.
commands:
  generate: --cluster --count --memory-mb --out --piece --preset --seed --square --states --threads
  solve: --difficulty --fen-column --memory-mb --out --shortest --states --threads --exact-states
  audit: --fen-column --label-column --memory-mb --out --states --threads
  show: --out --solution --fen-column --limit
  predict: --bundle --fen-column --out --features
  evaluate: --bundle --fen-column --label-column --plot --features
  next: --bundle --count --difficulty --out --piece --seed --square --strategy --tracking-uri --features
  compare: --group --metric --out --summary --tracking-uri --members
  export: --out --tracking-uri --features --format
  promote: --alias --data --fen-column --force --label-column --tracking-uri --features
  serve: --bundle --database --host --port --seed --tracking-uri --features --workers
  export-labels: --database --out
  xiangqi play: --bundle --colour --model-only --search --seconds
  xiangqi match: --bundle --depth --games --model-only --opponent --seed --baseline --search --seconds
  chess play: --bundle --colour --search --seconds
  chess uci: --bundle --search
  chess match: --bundle --depth --elo --games --opponent --search --seed --stockfish --seconds
  chess puzzles: --baseline --bundle --depth --elo --search --seed --stockfish --limit
  design: --bits --cluster --count --effort --kinds --obstacles --out --piece --pieces --seed --shape --square --threads --unique
  explain: --bundle --features
  xiangqi ucci: --bundle --search
config_keys: name seed output_dir threads device data.path data.levels data.seed data.labels data.fen_column data.label_column
  data.max_reject_share generator.shapes.quad generator.shapes.rectangle generator.shapes.full generator.shapes.frame generator.obstacle_share
  generator.black_share generator.white_pieces generator.kinds generator.piece generator.square solver.states solver.memory_mb
  solver.cluster split.validation split.test split.folds split.fold augment.symmetry augment.solution_positions augment.synthetic_unsolvables
  augment.near_misses augment.mined_levels features resampler prefilter voting search.trials report.solver_race tracking.uri
  tracking.experiment tracking.group members.rf._target_ members.rf.trees members.rf.min_leaf members.rf.search.min_leaf members.brf._target_
  members.brf.trees members.brf.min_leaf members.brf.search.min_leaf members.xgb._target_ members.xgb.trees members.xgb.depth
  members.xgb.learning_rate members.xgb.min_child_weight members.xgb.balance members.xgb.search.depth members.xgb.search.learning_rate
  members.xgb.search.min_child_weight members.rf_top_features._target_ members.rf_top_features.trees members.rf_top_features.min_leaf
  members.rf_top_features.search.min_leaf members.rf_top_features.min_importance members.cnn._target_ members.cnn.epochs members.cnn.batch_size
  members.cnn.learning_rate members.cnn.search.learning_rate members.rf_oversample._target_ members.rf_oversample.trees members.rf_oversample.min_leaf
  members.rf_oversample.search.min_leaf members.rf_oversample.oversample members.xgb_oversample._target_ members.xgb_oversample.trees
  members.xgb_oversample.depth members.xgb_oversample.learning_rate members.xgb_oversample.min_child_weight members.xgb_oversample.balance
  members.xgb_oversample.search.depth members.xgb_oversample.search.learning_rate members.xgb_oversample.search.min_child_weight
  members.xgb_oversample.oversample threshold.rule threshold.max_fpr workers data.max_disputed_share data.fresh_levels augment.designed_levels
  budget.minutes report.plots cache.enabled cache.dir cache.max_gb tracking.label
config_files:
  experiment: baselines brf brf_oversample chess_best chess_mlp chess_resnet cnn graph_net large pawns post rf rf_oversample
    rf_top_features smoke squads strict xgb xgb_oversample xgb_top_features xiangqi_gpt xiangqi_position fen_transformer portable
    resnet xiangqi_self_play
  model: brf brf_oversample cnn graph_net rf rf_oversample rf_top_features rule tree_16 tree_4 xgb xgb_oversample xgb_top_features
    fen_transformer resnet
  threshold: guaranteed post auto
  preset: endless large pawns squads
targets:
- echochess.models.baselines.RuleOfThumb
- echochess.models.baselines.SmallTree
- echochess.models.boosting.BoostedTrees
- echochess.models.cnn.ConvNet
- echochess.models.fen_transformer.FenTransformer
- echochess.models.forest.BalancedForest
- echochess.models.forest.RandomForest
- echochess.models.graph_net.GraphNet
- echochess.models.resnet.ResNet
- echochess.studies.chess_eval.networks.Mlp
- echochess.studies.chess_eval.networks.PieceNet
- echochess.studies.chess_eval.networks.ResNet
- echochess.studies.chess_eval.study.ChessStudy
- echochess.studies.xiangqi.gpt.MoveGpt
- echochess.studies.xiangqi.position_net.PositionNet
- echochess.studies.xiangqi.self_play.SelfPlayRound
- echochess.studies.xiangqi.study.XiangqiStudy
signatures:
  echochess:Budget: states memory_mb pairing_search
  echochess:LevelPicker: bundle strategy seed generator
  echochess:load_bundle: path features
  echochess:next_level: bundle piece square difficulty seed
  echochess:solve: fen shortest budget
  echochess:solve_many: fens threads shortest budget
  echochess.models.base:Task: train validation columns seed threads device checkpoint minutes stream table_of
  echochess.models.base:Insights: importance losses tree
  echochess.models.base:Model.fit: self task
  echochess.models.base:Model.score: self boards table
  echochess.models.network:Network.build: self task
  echochess.models.torch_loop:Schedule: epochs batch_size learning_rate decay patience warm_up clip minutes
  echochess.models.export:serialised: model columns width
  echochess.models.export:sklearn_to_onnx: estimator
  echochess.game.difficulty:difficulty: boards solutions seed width threads
  echochess.studies.chess_eval.evaluator:load_evaluator: path
  echochess.studies.chess_eval.records:read_games: path skipped
  echochess.studies.xiangqi.records:read_records: path
  echochess:LevelPicker.pick: self piece square band
  echochess.bundle.predictor:Bundle.predict: self fens threads
  echochess:train: overrides data
  echochess:design: bits count seed threads wishes
  echochess:LevelFeatures: features
  echochess.features.sets:feature_set: name version
  echochess.features.sets:FeatureSet: name version columns parts source
  echochess.features.sets:FeatureSet.extended: self name columns compute version
  echochess.bundle.explanation:explain_level: bundle fen
  echochess.models.base:Examples: boards table labels copies
  echochess.models.network:Network.muon_layers: self module
  echochess.game.generator:Generator: shapes obstacle_share black_share white_pieces kinds piece square
routes:
- GET /classic
- GET /games/{game_id}
- GET /healthz
- GET /leaderboard/{mode}
- GET /next
- POST /design
- POST /games
- POST /games/{game_id}/board
- POST /games/{game_id}/give-up
- POST /games/{game_id}/hint
- POST /games/{game_id}/score
- POST /games/{game_id}/shuffle
- POST /games/{game_id}/win
- POST /inspect
- POST /predict
- POST /solve
report_keys:
  ? ''
  : run_id name seed code_version source rows labels unsolvable data_hash test_hash splits features prefilter threshold voting
    validation test members voting_rules prefilter_alone models_alone by_shape near_misses warnings corrections held_out calibration
    validation_own test_own leaderboard steps designed
  test: precision precision_interval recall recall_interval f1 f1_interval fpr fpr_interval error error_interval true_positives
    false_positives false_negatives true_negatives recall_at_fpr_5pct recall_at_fpr_5pct_interval recall_at_fpr_1pct recall_at_fpr_1pct_interval
    recall_at_fpr_0.1pct recall_at_fpr_0.1pct_interval error_at_half error_at_half_interval roc_auc brier
  labels: source description unknown
  threshold: rule max_fpr confidence calibration_share behind_prefilter reason
  voting: rule thresholds mean_score_threshold mean_vote_threshold guarantee_threshold
  rows: read undefined rejected repeats kept unknown
  members.rf: threshold training_rows validation test validation_own validation_wide test_own test_wide
  test_own: skill skill_interval roc_auc roc_auc_interval recall_at_fpr_5pct recall_at_fpr_5pct_interval recall_at_fpr_1pct
    recall_at_fpr_1pct_interval recall_at_fpr_0.1pct recall_at_fpr_0.1pct_interval recall recall_interval fpr fpr_interval
    true_positives false_positives false_negatives true_negatives
  held_out.test: levels fresh unsolvable hard_negatives
  steps: prefilter_alone models_alone both
  steps.both: recall recall_interval fpr fpr_interval true_positives false_positives false_negatives true_negatives
  designed: precision precision_interval recall recall_interval f1 f1_interval fpr fpr_interval error error_interval true_positives
    false_positives false_negatives true_negatives skill skill_interval roc_auc roc_auc_interval recall_at_fpr_5pct recall_at_fpr_5pct_interval
    recall_at_fpr_1pct recall_at_fpr_1pct_interval recall_at_fpr_0.1pct recall_at_fpr_0.1pct_interval levels prefilter_fpr
  calibration: weights intercept
  near_misses: precision precision_interval recall recall_interval f1 f1_interval fpr fpr_interval error error_interval true_positives
    false_positives false_negatives true_negatives pairs both_right both_right_interval
  voting_rules: majority mean_score mean_vote agreement
  members.rf.test_wide: recall recall_interval fpr fpr_interval true_positives false_positives false_negatives true_negatives
  members.rf.test_own: skill skill_interval roc_auc roc_auc_interval recall_at_fpr_5pct recall_at_fpr_5pct_interval recall_at_fpr_1pct
    recall_at_fpr_1pct_interval recall_at_fpr_0.1pct recall_at_fpr_0.1pct_interval recall recall_interval fpr fpr_interval
    true_positives false_positives false_negatives true_negatives
  leaderboard.0: rank member validation_skill validation_skill_interval difference difference_interval tied_with_best test_skill
    test_skill_interval fit_seconds scoring_microseconds
names:
  echochess: Budget design EchoChessError LevelFeatures LevelPicker load_bundle next_level solve solve_many train
  echochess.game.board: EMPTY WHITE BLACK OBSTACLE BOUNDARY PAWN KNIGHT BISHOP ROOK QUEEN KING
  echochess.pipeline.dvc_stages: main
compare_columns: rank run_id name seed validation_f1 test_precision test_recall test_f1 test_fpr test_fpr_low test_fpr_high
  test_hash member validation_own_skill difference difference_low difference_high shared_levels tied_with_best
