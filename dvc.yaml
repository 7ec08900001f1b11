# Made from the stages' contracts by `python -m echochess.pipeline.dvc_stages write-dvc-yaml`.
stages:
  configure:
    cmd: python -m echochess.pipeline.dvc_stages configure
    deps:
    - conf
    - data
    - src
    params:
    - params.yaml: null
    outs:
    - outputs/dvc/settings
  check_members:
    cmd: python -m echochess.pipeline.dvc_stages check_members
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/designing.py
    - src/data/labelling.py
    - src/data/levels.py
    - src/data/lookalikes.py
    - src/data/mapped.py
    - src/data/resampling.py
    - src/data/shards.py
    - src/data/stream.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/ensemble/prefilter.py
    - src/ensemble/roc.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/game
    - src/models
    - src/models/player/playing.py
    - src/pipeline/artifacts.py
    - src/pipeline/config/schema.py
    - src/pipeline/config/targets.py
    - src/pipeline/engine
    - src/pipeline/stages/train.py
    - src/pipeline/training/export_check.py
    - src/pipeline/training/fitting.py
    - src/pipeline/training/search.py
    - src/pipeline/training/trained.py
    - src/runtime
    - outputs/dvc/settings/check_members.json
    outs: []
  ingest:
    cmd: python -m echochess.pipeline.dvc_stages ingest
    deps:
    - src/data/corrections.py
    - src/data/io/cleaning.py
    - src/data/io/decoding.py
    - src/data/io/formats.py
    - src/data/io/json_rows.py
    - src/data/io/reader.py
    - src/data/io/writer.py
    - src/data/labelling.py
    - src/data/levels.py
    - src/data/lookalikes.py
    - src/data/shards.py
    - src/ensemble/metrics.py
    - src/ensemble/prefilter.py
    - src/ensemble/roc.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/game
    - src/pipeline/artifacts.py
    - src/pipeline/config/memory_check.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/evaluation/report.py
    - src/pipeline/evaluation/resemblance.py
    - src/pipeline/stages/ingest.py
    - src/runtime
    - outputs/dvc/settings/ingest.json
    outs:
    - outputs/dvc/data
    - outputs/dvc/stages/levels.npz
    - outputs/dvc/stages/ingested.json
  split:
    cmd: python -m echochess.pipeline.dvc_stages split
    deps:
    - src/data/levels.py
    - src/data/splitting.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/game
    - src/pipeline/artifacts.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/stages/split.py
    - src/runtime
    - outputs/dvc/settings/split.json
    - outputs/dvc/stages/levels.npz
    outs:
    - outputs/dvc/stages/train.npz
    - outputs/dvc/stages/validation.npz
    - outputs/dvc/stages/calibration.npz
    - outputs/dvc/stages/test.npz
    - outputs/dvc/stages/train_templates.npz
    - outputs/dvc/stages/validation_templates.npz
    - outputs/dvc/stages/test_templates.npz
    - outputs/dvc/stages/held_out_families.npz
  describe:
    cmd: python -m echochess.pipeline.dvc_stages describe
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/designing.py
    - src/data/labelling.py
    - src/data/levels.py
    - src/data/lookalikes.py
    - src/data/shards.py
    - src/data/splitting.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/ensemble/estimates.py
    - src/ensemble/metrics.py
    - src/ensemble/prefilter.py
    - src/ensemble/roc.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/game
    - src/models/player/playing.py
    - src/pipeline/artifacts.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/evaluation/resemblance.py
    - src/pipeline/evaluation/scored.py
    - src/pipeline/stages/extra_levels.py
    - src/runtime
    - outputs/dvc/settings/describe.json
    - outputs/dvc/stages/train.npz
    outs:
    - outputs/dvc/stages/distribution.json
  draw_fresh:
    cmd: python -m echochess.pipeline.dvc_stages draw_fresh
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/designing.py
    - src/data/labelling.py
    - src/data/levels.py
    - src/data/lookalikes.py
    - src/data/shards.py
    - src/data/splitting.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/ensemble/estimates.py
    - src/ensemble/metrics.py
    - src/ensemble/prefilter.py
    - src/ensemble/roc.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/game
    - src/models/player/playing.py
    - src/pipeline/artifacts.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/evaluation/resemblance.py
    - src/pipeline/evaluation/scored.py
    - src/pipeline/stages/extra_levels.py
    - src/runtime
    - outputs/dvc/settings/draw_fresh.json
    - outputs/dvc/stages/levels.npz
    - outputs/dvc/stages/distribution.json
    - outputs/dvc/stages/validation_templates.npz
    - outputs/dvc/stages/test_templates.npz
    outs:
    - outputs/dvc/stages/fresh_validation.npz
    - outputs/dvc/stages/fresh_test.npz
    - outputs/dvc/stages/fresh_validation_origins.npz
    - outputs/dvc/stages/fresh_test_origins.npz
    - outputs/dvc/stages/fresh_families.npz
  top_up:
    cmd: python -m echochess.pipeline.dvc_stages top_up
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/designing.py
    - src/data/labelling.py
    - src/data/levels.py
    - src/data/lookalikes.py
    - src/data/shards.py
    - src/data/splitting.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/ensemble/estimates.py
    - src/ensemble/metrics.py
    - src/ensemble/prefilter.py
    - src/ensemble/roc.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/game
    - src/models/player/playing.py
    - src/pipeline/artifacts.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/evaluation/resemblance.py
    - src/pipeline/evaluation/scored.py
    - src/pipeline/stages/extra_levels.py
    - src/runtime
    - outputs/dvc/settings/top_up.json
    - outputs/dvc/stages/distribution.json
    - outputs/dvc/stages/train_templates.npz
    outs:
    - outputs/dvc/stages/topped_up.npz
  mine:
    cmd: python -m echochess.pipeline.dvc_stages mine
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/designing.py
    - src/data/labelling.py
    - src/data/levels.py
    - src/data/lookalikes.py
    - src/data/shards.py
    - src/data/splitting.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/ensemble/estimates.py
    - src/ensemble/metrics.py
    - src/ensemble/prefilter.py
    - src/ensemble/roc.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/game
    - src/models/player/playing.py
    - src/pipeline/artifacts.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/evaluation/resemblance.py
    - src/pipeline/evaluation/scored.py
    - src/pipeline/stages/extra_levels.py
    - src/runtime
    - outputs/dvc/settings/mine.json
    - outputs/dvc/stages/distribution.json
    - outputs/dvc/stages/train_templates.npz
    outs:
    - outputs/dvc/stages/mined.npz
  design:
    cmd: python -m echochess.pipeline.dvc_stages design
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/designing.py
    - src/data/labelling.py
    - src/data/levels.py
    - src/data/lookalikes.py
    - src/data/shards.py
    - src/data/splitting.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/ensemble/estimates.py
    - src/ensemble/metrics.py
    - src/ensemble/prefilter.py
    - src/ensemble/roc.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/game
    - src/models/player/playing.py
    - src/pipeline/artifacts.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/evaluation/resemblance.py
    - src/pipeline/evaluation/scored.py
    - src/pipeline/stages/extra_levels.py
    - src/runtime
    - outputs/dvc/settings/design.json
    outs:
    - outputs/dvc/stages/designed.npz
  augment:
    cmd: python -m echochess.pipeline.dvc_stages augment
    deps:
    - src/data/designing.py
    - src/data/levels.py
    - src/data/mapped.py
    - src/data/resampling.py
    - src/data/shards.py
    - src/data/splitting.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/game
    - src/pipeline/artifacts.py
    - src/pipeline/config/memory_check.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/stages/training_rows.py
    - src/runtime
    - outputs/dvc/settings/augment.json
    - outputs/dvc/stages/train.npz
    - outputs/dvc/stages/topped_up.npz
    - outputs/dvc/stages/mined.npz
    - outputs/dvc/stages/designed.npz
    - outputs/dvc/stages/held_out_families.npz
    - outputs/dvc/stages/fresh_families.npz
    outs:
    - outputs/dvc/stages/augmented.npz
  features:
    cmd: python -m echochess.pipeline.dvc_stages features
    deps:
    - src/data/designing.py
    - src/data/levels.py
    - src/data/mapped.py
    - src/data/resampling.py
    - src/data/shards.py
    - src/data/splitting.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/game
    - src/pipeline/artifacts.py
    - src/pipeline/config/memory_check.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/stages/training_rows.py
    - src/runtime
    - outputs/dvc/settings/features.json
    - outputs/dvc/stages/augmented.npz
    - outputs/dvc/stages/validation.npz
    - outputs/dvc/stages/fresh_validation.npz
    outs:
    - outputs/dvc/stages/fit_validation.npz
    - outputs/dvc/stages/train_features.npy
    - outputs/dvc/stages/validation_features.npy
  resample:
    cmd: python -m echochess.pipeline.dvc_stages resample
    deps:
    - src/data/designing.py
    - src/data/levels.py
    - src/data/mapped.py
    - src/data/resampling.py
    - src/data/shards.py
    - src/data/splitting.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/game
    - src/pipeline/artifacts.py
    - src/pipeline/config/memory_check.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/stages/training_rows.py
    - src/runtime
    - outputs/dvc/settings/resample.json
    - outputs/dvc/stages/augmented.npz
    - outputs/dvc/stages/train_features.npy
    outs:
    - outputs/dvc/stages/extra_rows.npz
  train:
    cmd: python -m echochess.pipeline.dvc_stages train
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/designing.py
    - src/data/labelling.py
    - src/data/levels.py
    - src/data/lookalikes.py
    - src/data/mapped.py
    - src/data/resampling.py
    - src/data/shards.py
    - src/data/stream.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/ensemble/prefilter.py
    - src/ensemble/roc.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/game
    - src/models
    - src/models/player/playing.py
    - src/pipeline/artifacts.py
    - src/pipeline/config/schema.py
    - src/pipeline/config/targets.py
    - src/pipeline/engine
    - src/pipeline/stages/train.py
    - src/pipeline/training/export_check.py
    - src/pipeline/training/fitting.py
    - src/pipeline/training/search.py
    - src/pipeline/training/trained.py
    - src/runtime
    - outputs/dvc/settings/train.json
    - outputs/dvc/stages/augmented.npz
    - outputs/dvc/stages/fit_validation.npz
    - outputs/dvc/stages/train_features.npy
    - outputs/dvc/stages/validation_features.npy
    - outputs/dvc/stages/extra_rows.npz
    - outputs/dvc/stages/distribution.json
    - outputs/dvc/stages/train_templates.npz
    - outputs/dvc/stages/held_out_families.npz
    - outputs/dvc/stages/fresh_families.npz
    outs:
    - outputs/dvc/stages/members
  score:
    cmd: python -m echochess.pipeline.dvc_stages score
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/designing.py
    - src/data/levels.py
    - src/data/shards.py
    - src/data/splitting.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/ensemble/calibration.py
    - src/ensemble/estimates.py
    - src/ensemble/metrics.py
    - src/ensemble/prefilter.py
    - src/ensemble/roc.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/game
    - src/models/player/playing.py
    - src/pipeline/artifacts.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/evaluation/scored.py
    - src/pipeline/stages/thresholds.py
    - src/pipeline/training/trained.py
    - src/runtime
    - outputs/dvc/settings/score.json
    - outputs/dvc/stages/validation.npz
    - outputs/dvc/stages/fresh_validation.npz
    - outputs/dvc/stages/fresh_validation_origins.npz
    - outputs/dvc/stages/members
    outs:
    - outputs/dvc/stages/scored_validation.npz
  tune_thresholds:
    cmd: python -m echochess.pipeline.dvc_stages tune_thresholds
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/designing.py
    - src/data/levels.py
    - src/data/shards.py
    - src/data/splitting.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/ensemble/calibration.py
    - src/ensemble/estimates.py
    - src/ensemble/metrics.py
    - src/ensemble/prefilter.py
    - src/ensemble/roc.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/game
    - src/models/player/playing.py
    - src/pipeline/artifacts.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/evaluation/scored.py
    - src/pipeline/stages/thresholds.py
    - src/pipeline/training/trained.py
    - src/runtime
    - outputs/dvc/settings/tune_thresholds.json
    - outputs/dvc/stages/scored_validation.npz
    - outputs/dvc/stages/members
    outs:
    - outputs/dvc/stages/tuned_thresholds.json
  ensemble:
    cmd: python -m echochess.pipeline.dvc_stages ensemble
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/designing.py
    - src/data/levels.py
    - src/data/shards.py
    - src/data/splitting.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/ensemble/calibration.py
    - src/ensemble/estimates.py
    - src/ensemble/metrics.py
    - src/ensemble/prefilter.py
    - src/ensemble/roc.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/game
    - src/models/player/playing.py
    - src/pipeline/artifacts.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/evaluation/scored.py
    - src/pipeline/stages/thresholds.py
    - src/pipeline/training/trained.py
    - src/runtime
    - outputs/dvc/settings/ensemble.json
    - outputs/dvc/stages/scored_validation.npz
    - outputs/dvc/stages/tuned_thresholds.json
    - outputs/dvc/stages/calibration.npz
    - outputs/dvc/stages/members
    outs:
    - outputs/dvc/stages/rules.json
  evaluate:
    cmd: python -m echochess.pipeline.dvc_stages evaluate
    deps:
    - src/bundle/archive.py
    - src/bundle/forest.py
    - src/bundle/manifest.py
    - src/bundle/scoring.py
    - src/data/designing.py
    - src/data/io/decoding.py
    - src/data/io/formats.py
    - src/data/io/json_rows.py
    - src/data/io/reader.py
    - src/data/io/writer.py
    - src/data/labelling.py
    - src/data/levels.py
    - src/data/lookalikes.py
    - src/data/shards.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/ensemble/estimates.py
    - src/ensemble/metrics.py
    - src/ensemble/prefilter.py
    - src/ensemble/roc.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/game
    - src/models/player/playing.py
    - src/pipeline/artifacts.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/evaluation/leaderboard.py
    - src/pipeline/evaluation/predictions.py
    - src/pipeline/evaluation/report.py
    - src/pipeline/evaluation/resemblance.py
    - src/pipeline/evaluation/scored.py
    - src/pipeline/evaluation/solver_race.py
    - src/pipeline/reporting
    - src/pipeline/stages/evaluate.py
    - src/pipeline/training/trained.py
    - src/runtime
    - outputs/dvc/settings/evaluate.json
    - outputs/dvc/stages/ingested.json
    - outputs/dvc/stages/distribution.json
    - outputs/dvc/stages/augmented.npz
    - outputs/dvc/stages/train.npz
    - outputs/dvc/stages/validation.npz
    - outputs/dvc/stages/calibration.npz
    - outputs/dvc/stages/test.npz
    - outputs/dvc/stages/fresh_test.npz
    - outputs/dvc/stages/fresh_test_origins.npz
    - outputs/dvc/stages/scored_validation.npz
    - outputs/dvc/stages/members
    - outputs/dvc/stages/rules.json
    outs:
    - outputs/dvc/stages/scored_test.npz
    - outputs/dvc/stages/answers.npz
    - outputs/dvc/stages/evaluation.json
    - outputs/dvc/scores.csv
    - outputs/dvc/metrics.json
    metrics:
    - outputs/dvc/stages/metrics.json
  plot:
    cmd: python -m echochess.pipeline.dvc_stages plot
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/designing.py
    - src/data/levels.py
    - src/data/lookalikes.py
    - src/data/shards.py
    - src/data/stream.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/ensemble/estimates.py
    - src/ensemble/metrics.py
    - src/ensemble/prefilter.py
    - src/ensemble/roc.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/game
    - src/models
    - src/models/player/playing.py
    - src/pipeline/artifacts.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/evaluation/scored.py
    - src/pipeline/reporting
    - src/pipeline/stages/plot.py
    - src/runtime
    - outputs/dvc/settings/plot.json
    - outputs/dvc/stages/train.npz
    - outputs/dvc/stages/scored_test.npz
    - outputs/dvc/stages/members
    - outputs/dvc/stages/evaluation.json
    outs:
    - outputs/dvc/plots
  package:
    cmd: python -m echochess.pipeline.dvc_stages package
    deps:
    - src/bundle/archive.py
    - src/bundle/attempting.py
    - src/bundle/forest.py
    - src/bundle/manifest.py
    - src/bundle/predictor.py
    - src/bundle/scoring.py
    - src/bundle/vectors.py
    - src/data/levels.py
    - src/data/lookalikes.py
    - src/ensemble/prefilter.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/game
    - src/models/player/playing.py
    - src/pipeline/artifacts.py
    - src/pipeline/config/schema.py
    - src/pipeline/engine
    - src/pipeline/evaluation/resemblance.py
    - src/pipeline/stages/package.py
    - src/pipeline/training/trained.py
    - src/runtime
    - outputs/dvc/settings/package.json
    - outputs/dvc/stages/train.npz
    - outputs/dvc/stages/augmented.npz
    - outputs/dvc/stages/distribution.json
    - outputs/dvc/stages/fit_validation.npz
    - outputs/dvc/stages/members
    - outputs/dvc/stages/evaluation.json
    outs:
    - outputs/dvc/bundle.zip
  publish:
    cmd: python -m echochess.pipeline.dvc_stages publish
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/corrections.py
    - src/data/designing.py
    - src/data/io/decoding.py
    - src/data/io/formats.py
    - src/data/io/json_rows.py
    - src/data/io/reader.py
    - src/data/labelling.py
    - src/data/levels.py
    - src/data/lookalikes.py
    - src/data/shards.py
    - src/data/synthesis.py
    - src/data/test_sets
    - src/ensemble/estimates.py
    - src/ensemble/metrics.py
    - src/ensemble/prefilter.py
    - src/ensemble/roc.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/game
    - src/models/player/playing.py
    - src/pipeline/artifacts.py
    - src/pipeline/config/schema.py
    - src/pipeline/config/unused_settings.py
    - src/pipeline/engine
    - src/pipeline/evaluation/report.py
    - src/pipeline/evaluation/resemblance.py
    - src/pipeline/evaluation/scored.py
    - src/pipeline/reporting
    - src/pipeline/stages/publish.py
    - src/pipeline/tracking/ensemble_logging.py
    - src/pipeline/tracking/run_logging.py
    - src/pipeline/tracking/store.py
    - src/pipeline/training/trained.py
    - src/runtime
    - outputs/dvc/settings/publish.json
    - outputs/dvc/stages/levels.npz
    - outputs/dvc/stages/augmented.npz
    - outputs/dvc/stages/fresh_validation.npz
    - outputs/dvc/stages/test.npz
    - outputs/dvc/stages/fresh_test.npz
    - outputs/dvc/stages/scored_test.npz
    - outputs/dvc/stages/members
    - outputs/dvc/stages/evaluation.json
    - outputs/dvc/data
    - outputs/dvc/bundle.zip
    - outputs/dvc/scores.csv
    - outputs/dvc/stages/answers.npz
    - outputs/dvc/plots
    outs:
    - outputs/dvc/report.html
    - outputs/dvc/report.json
plots:
- outputs/dvc/plots
