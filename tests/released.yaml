# What release 0.1.0 (commit 50aa0e7) offers. Add to this file; never take from it.
commands:
  generate: --cluster --count --memory-mb --out --piece --preset --seed --square --states --threads
  solve: --difficulty --fen-column --label-column --memory-mb --out --shortest --states --threads
  audit: --fen-column --label-column --memory-mb --out --states --threads
  show: --out --solution
  predict: --bundle --fen-column --label-column --out
  evaluate: --bundle --fen-column --label-column --plot
  next: --bundle --count --difficulty --out --piece --seed --square --strategy --tracking-uri
  compare: --group --metric --out --summary --tracking-uri
  export: --out --tracking-uri
  promote: --alias --data --fen-column --force --label-column --tracking-uri
  serve: --bundle --database --host --port --seed --tracking-uri
  export-labels: --database --out
  xiangqi play: --bundle --colour --model-only
  xiangqi match: --bundle --depth --games --model-only --opponent --seed
  chess play: --bundle --colour --search
  chess uci: --bundle --search
  chess match: --bundle --depth --elo --games --opponent --search --seed --stockfish
  chess puzzles: --baseline --bundle --depth --elo --search --seed --stockfish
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
  members.xgb_oversample.oversample threshold.rule threshold.max_fpr
config_files:
  experiment: baselines brf brf_oversample chess_best chess_mlp chess_resnet cnn graph_net large pawns post rf rf_oversample
    rf_top_features smoke squads strict xgb xgb_oversample xgb_top_features xiangqi_gpt xiangqi_position
  model: brf brf_oversample cnn graph_net rf rf_oversample rf_top_features rule tree_16 tree_4 xgb xgb_oversample xgb_top_features
  threshold: guaranteed post
targets:
- echochess.models.baselines.RuleOfThumb
- echochess.models.baselines.SmallTree
- echochess.models.boosting.BoostedTrees
- echochess.models.cnn.ConvNet
- echochess.models.forest.BalancedForest
- echochess.models.forest.RandomForest
- echochess.models.graph_net.GraphNet
- echochess.studies.chess_eval.networks.Mlp
- echochess.studies.chess_eval.networks.PieceNet
- echochess.studies.chess_eval.networks.ResNet
- echochess.studies.chess_eval.study.ChessStudy
- echochess.studies.xiangqi.gpt.MoveGpt
- echochess.studies.xiangqi.position_net.PositionNet
- echochess.studies.xiangqi.study.XiangqiStudy
signatures:
  echochess:Budget: states memory_mb
  echochess:LevelPicker: bundle strategy seed generator
  echochess:load_bundle: path
  echochess:next_level: bundle piece square difficulty seed
  echochess:solve: fen shortest budget
  echochess:solve_many: fens threads shortest budget
  echochess.models.base:Task: train validation columns seed threads device checkpoint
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
routes:
- GET /classic
- GET /games/{game_id}
- GET /healthz
- GET /leaderboard/{mode}
- GET /next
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
    validation test members voting_rules prefilter_alone models_alone by_shape near_misses warnings
  test: precision precision_interval recall recall_interval f1 f1_interval fpr fpr_interval error error_interval true_positives
    false_positives false_negatives true_negatives recall_at_fpr_5pct recall_at_fpr_5pct_interval recall_at_fpr_1pct recall_at_fpr_1pct_interval
    recall_at_fpr_0.1pct recall_at_fpr_0.1pct_interval error_at_half error_at_half_interval roc_auc brier
  labels: source description unknown
  threshold: rule max_fpr confidence calibration_share
  voting: rule thresholds mean_score_threshold mean_vote_threshold guarantee_threshold
  rows: read undefined rejected repeats kept unknown
  members.rf: threshold training_rows validation test
