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
  ingest:
    cmd: python -m echochess.pipeline.dvc_stages ingest
    deps:
    - src/cluster.py
    - src/data/cleaning.py
    - src/data/json_rows.py
    - src/data/labelling.py
    - src/data/levels.py
    - src/data/opening.py
    - src/data/reader.py
    - src/data/shards.py
    - src/data/sources.py
    - src/data/writer.py
    - src/errors.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/parallel.py
    - src/pipeline/capacity.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/stage.py
    - src/pipeline/stages/ingest.py
    - src/progress.py
    - outputs/dvc/settings/ingest.json
    outs:
    - outputs/dvc/data
    - outputs/dvc/stages/levels.npz
    - outputs/dvc/stages/ingested.json
  split:
    cmd: python -m echochess.pipeline.dvc_stages split
    deps:
    - src/cluster.py
    - src/data/designed.py
    - src/data/designing.py
    - src/data/levels.py
    - src/data/mapped.py
    - src/data/resampling.py
    - src/data/shards.py
    - src/data/splitting.py
    - src/data/synthesis.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/parallel.py
    - src/pipeline/capacity.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/stage.py
    - src/pipeline/stages/prepare.py
    - src/progress.py
    - outputs/dvc/settings/split.json
    - outputs/dvc/stages/levels.npz
    outs:
    - outputs/dvc/stages/train.npz
    - outputs/dvc/stages/validation.npz
    - outputs/dvc/stages/calibration.npz
    - outputs/dvc/stages/test.npz
    - outputs/dvc/stages/held_out_families.npz
  draw_fresh:
    cmd: python -m echochess.pipeline.dvc_stages draw_fresh
    deps:
    - src/cluster.py
    - src/data/designed.py
    - src/data/designing.py
    - src/data/labelling.py
    - src/data/levels.py
    - src/data/shards.py
    - src/data/synthesis.py
    - src/ensemble/prefilter.py
    - src/errors.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/parallel.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/stage.py
    - src/pipeline/stages/widen.py
    - src/progress.py
    - outputs/dvc/settings/draw_fresh.json
    - outputs/dvc/stages/levels.npz
    outs:
    - outputs/dvc/stages/fresh_validation.npz
    - outputs/dvc/stages/fresh_test.npz
    - outputs/dvc/stages/fresh_families.npz
  mine:
    cmd: python -m echochess.pipeline.dvc_stages mine
    deps:
    - src/cluster.py
    - src/data/designed.py
    - src/data/designing.py
    - src/data/labelling.py
    - src/data/levels.py
    - src/data/shards.py
    - src/data/synthesis.py
    - src/ensemble/prefilter.py
    - src/errors.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/parallel.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/stage.py
    - src/pipeline/stages/widen.py
    - src/progress.py
    - outputs/dvc/settings/mine.json
    outs:
    - outputs/dvc/stages/mined.npz
  design:
    cmd: python -m echochess.pipeline.dvc_stages design
    deps:
    - src/cluster.py
    - src/data/designed.py
    - src/data/designing.py
    - src/data/labelling.py
    - src/data/levels.py
    - src/data/shards.py
    - src/data/synthesis.py
    - src/ensemble/prefilter.py
    - src/errors.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/parallel.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/stage.py
    - src/pipeline/stages/widen.py
    - src/progress.py
    - outputs/dvc/settings/design.json
    outs:
    - outputs/dvc/stages/designed.npz
  augment:
    cmd: python -m echochess.pipeline.dvc_stages augment
    deps:
    - src/cluster.py
    - src/data/designed.py
    - src/data/designing.py
    - src/data/levels.py
    - src/data/mapped.py
    - src/data/resampling.py
    - src/data/shards.py
    - src/data/splitting.py
    - src/data/synthesis.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/parallel.py
    - src/pipeline/capacity.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/stage.py
    - src/pipeline/stages/prepare.py
    - src/progress.py
    - outputs/dvc/settings/augment.json
    - outputs/dvc/stages/train.npz
    - outputs/dvc/stages/mined.npz
    - outputs/dvc/stages/designed.npz
    - outputs/dvc/stages/held_out_families.npz
    - outputs/dvc/stages/fresh_families.npz
    outs:
    - outputs/dvc/stages/augmented.npz
  features:
    cmd: python -m echochess.pipeline.dvc_stages features
    deps:
    - src/cluster.py
    - src/data/designed.py
    - src/data/designing.py
    - src/data/levels.py
    - src/data/mapped.py
    - src/data/resampling.py
    - src/data/shards.py
    - src/data/splitting.py
    - src/data/synthesis.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/parallel.py
    - src/pipeline/capacity.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/stage.py
    - src/pipeline/stages/prepare.py
    - src/progress.py
    - outputs/dvc/settings/features.json
    - outputs/dvc/stages/augmented.npz
    - outputs/dvc/stages/validation.npz
    outs:
    - outputs/dvc/stages/train_features.npy
    - outputs/dvc/stages/validation_features.npy
  resample:
    cmd: python -m echochess.pipeline.dvc_stages resample
    deps:
    - src/cluster.py
    - src/data/designed.py
    - src/data/designing.py
    - src/data/levels.py
    - src/data/mapped.py
    - src/data/resampling.py
    - src/data/shards.py
    - src/data/splitting.py
    - src/data/synthesis.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/parallel.py
    - src/pipeline/capacity.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/stage.py
    - src/pipeline/stages/prepare.py
    - src/progress.py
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
    - src/cluster.py
    - src/data/designed.py
    - src/data/designing.py
    - src/data/levels.py
    - src/data/mapped.py
    - src/data/resampling.py
    - src/data/shards.py
    - src/data/stream.py
    - src/data/synthesis.py
    - src/ensemble/metrics.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/models
    - src/parallel.py
    - src/pipeline/cache.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/fitting.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/search.py
    - src/pipeline/stage.py
    - src/pipeline/stages/train.py
    - src/pipeline/targets.py
    - src/pipeline/trained.py
    - src/progress.py
    - outputs/dvc/settings/train.json
    - outputs/dvc/stages/augmented.npz
    - outputs/dvc/stages/validation.npz
    - outputs/dvc/stages/train_features.npy
    - outputs/dvc/stages/validation_features.npy
    - outputs/dvc/stages/extra_rows.npz
    - outputs/dvc/stages/held_out_families.npz
    - outputs/dvc/stages/fresh_families.npz
    outs:
    - outputs/dvc/stages/members
  score:
    cmd: python -m echochess.pipeline.dvc_stages score
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/levels.py
    - src/data/splitting.py
    - src/ensemble/calibration.py
    - src/ensemble/prefilter.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/parallel.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/scored.py
    - src/pipeline/stage.py
    - src/pipeline/stages/decide.py
    - src/pipeline/trained.py
    - src/progress.py
    - outputs/dvc/settings/score.json
    - outputs/dvc/stages/validation.npz
    - outputs/dvc/stages/fresh_validation.npz
    - outputs/dvc/stages/members
    outs:
    - outputs/dvc/stages/scored_validation.npz
  tune_thresholds:
    cmd: python -m echochess.pipeline.dvc_stages tune_thresholds
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/levels.py
    - src/data/splitting.py
    - src/ensemble/calibration.py
    - src/ensemble/prefilter.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/parallel.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/scored.py
    - src/pipeline/stage.py
    - src/pipeline/stages/decide.py
    - src/pipeline/trained.py
    - src/progress.py
    - outputs/dvc/settings/tune_thresholds.json
    - outputs/dvc/stages/scored_validation.npz
    outs:
    - outputs/dvc/stages/tuned_thresholds.json
  ensemble:
    cmd: python -m echochess.pipeline.dvc_stages ensemble
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/levels.py
    - src/data/splitting.py
    - src/ensemble/calibration.py
    - src/ensemble/prefilter.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/parallel.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/scored.py
    - src/pipeline/stage.py
    - src/pipeline/stages/decide.py
    - src/pipeline/trained.py
    - src/progress.py
    - outputs/dvc/settings/ensemble.json
    - outputs/dvc/stages/scored_validation.npz
    - outputs/dvc/stages/tuned_thresholds.json
    - outputs/dvc/stages/calibration.npz
    - outputs/dvc/stages/members
    outs:
    - outputs/dvc/stages/decider.json
  evaluate:
    cmd: python -m echochess.pipeline.dvc_stages evaluate
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/cluster.py
    - src/data/designed.py
    - src/data/designing.py
    - src/data/json_rows.py
    - src/data/levels.py
    - src/data/opening.py
    - src/data/reader.py
    - src/data/shards.py
    - src/data/sources.py
    - src/data/synthesis.py
    - src/data/writer.py
    - src/ensemble/metrics.py
    - src/ensemble/prefilter.py
    - src/ensemble/skill.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/parallel.py
    - src/pipeline/answers.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/race.py
    - src/pipeline/reporting
    - src/pipeline/scored.py
    - src/pipeline/stage.py
    - src/pipeline/stages/evaluate.py
    - src/pipeline/standings.py
    - src/pipeline/trained.py
    - src/progress.py
    - outputs/dvc/settings/evaluate.json
    - outputs/dvc/stages/ingested.json
    - outputs/dvc/stages/train.npz
    - outputs/dvc/stages/validation.npz
    - outputs/dvc/stages/calibration.npz
    - outputs/dvc/stages/test.npz
    - outputs/dvc/stages/fresh_test.npz
    - outputs/dvc/stages/scored_validation.npz
    - outputs/dvc/stages/members
    - outputs/dvc/stages/decider.json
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
    - src/data/levels.py
    - src/data/stream.py
    - src/ensemble/metrics.py
    - src/ensemble/prefilter.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/models
    - src/parallel.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/reporting
    - src/pipeline/scored.py
    - src/pipeline/stage.py
    - src/pipeline/stages/plot.py
    - src/progress.py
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
    - src/bundle/forest.py
    - src/bundle/manifest.py
    - src/bundle/predictor.py
    - src/bundle/scoring.py
    - src/bundle/vectors.py
    - src/ensemble/prefilter.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/parallel.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/provenance.py
    - src/pipeline/stage.py
    - src/pipeline/stages/package.py
    - src/pipeline/trained.py
    - src/progress.py
    - outputs/dvc/settings/package.json
    - outputs/dvc/stages/train.npz
    - outputs/dvc/stages/validation.npz
    - outputs/dvc/stages/members
    - outputs/dvc/stages/evaluation.json
    outs:
    - outputs/dvc/bundle.zip
  publish:
    cmd: python -m echochess.pipeline.dvc_stages publish
    deps:
    - src/bundle/forest.py
    - src/bundle/scoring.py
    - src/data/json_rows.py
    - src/data/levels.py
    - src/data/opening.py
    - src/data/reader.py
    - src/data/sources.py
    - src/ensemble/prefilter.py
    - src/ensemble/thresholds.py
    - src/ensemble/voting.py
    - src/errors.py
    - src/features/board.py
    - src/features/graph.py
    - src/features/narrowed.py
    - src/features/sets.py
    - src/features/views.py
    - src/files.py
    - src/game
    - src/lineage.py
    - src/parallel.py
    - src/pipeline/config.py
    - src/pipeline/files.py
    - src/pipeline/handoffs.py
    - src/pipeline/layout.py
    - src/pipeline/provenance.py
    - src/pipeline/reporting
    - src/pipeline/scored.py
    - src/pipeline/stage.py
    - src/pipeline/stages/publish.py
    - src/pipeline/tracking/ensemble_log.py
    - src/pipeline/tracking/logbook.py
    - src/pipeline/tracking/store.py
    - src/pipeline/trained.py
    - src/progress.py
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
