# Made from src/pipeline/plan.py by `python -m echochess.pipeline.dvc_stages write-dvc-yaml`.
stages:
  configure:
    cmd: python -m echochess.pipeline.dvc_stages configure
    deps:
    - conf
    - data
    - params.yaml
    - src/pipeline/config.py
    - src/pipeline/plan.py
    outs:
    - outputs/dvc/settings
  ingest:
    cmd: python -m echochess.pipeline.dvc_stages ingest
    deps:
    - src/game
    - src/data
    - src/features
    - src/models
    - src/ensemble
    - src/bundle
    - src/pipeline/stages
    - outputs/dvc/settings/ingest.json
    outs:
    - outputs/dvc/data
    - outputs/dvc/stages/levels.npz
    - outputs/dvc/stages/ingested.json
  split:
    cmd: python -m echochess.pipeline.dvc_stages split
    deps:
    - src/game
    - src/data
    - src/features
    - src/models
    - src/ensemble
    - src/bundle
    - src/pipeline/stages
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
    - src/game
    - src/data
    - src/features
    - src/models
    - src/ensemble
    - src/bundle
    - src/pipeline/stages
    - outputs/dvc/settings/draw_fresh.json
    - outputs/dvc/stages/levels.npz
    outs:
    - outputs/dvc/stages/fresh_validation.npz
    - outputs/dvc/stages/fresh_test.npz
    - outputs/dvc/stages/fresh_families.npz
  mine:
    cmd: python -m echochess.pipeline.dvc_stages mine
    deps:
    - src/game
    - src/data
    - src/features
    - src/models
    - src/ensemble
    - src/bundle
    - src/pipeline/stages
    - outputs/dvc/settings/mine.json
    outs:
    - outputs/dvc/stages/mined.npz
  augment:
    cmd: python -m echochess.pipeline.dvc_stages augment
    deps:
    - src/game
    - src/data
    - src/features
    - src/models
    - src/ensemble
    - src/bundle
    - src/pipeline/stages
    - outputs/dvc/settings/augment.json
    - outputs/dvc/stages/train.npz
    - outputs/dvc/stages/mined.npz
    - outputs/dvc/stages/held_out_families.npz
    - outputs/dvc/stages/fresh_families.npz
    outs:
    - outputs/dvc/stages/augmented.npz
  features:
    cmd: python -m echochess.pipeline.dvc_stages features
    deps:
    - src/game
    - src/data
    - src/features
    - src/models
    - src/ensemble
    - src/bundle
    - src/pipeline/stages
    - outputs/dvc/settings/features.json
    - outputs/dvc/stages/augmented.npz
    - outputs/dvc/stages/validation.npz
    outs:
    - outputs/dvc/stages/features.npz
  resample:
    cmd: python -m echochess.pipeline.dvc_stages resample
    deps:
    - src/game
    - src/data
    - src/features
    - src/models
    - src/ensemble
    - src/bundle
    - src/pipeline/stages
    - outputs/dvc/settings/resample.json
    - outputs/dvc/stages/augmented.npz
    - outputs/dvc/stages/features.npz
    outs:
    - outputs/dvc/stages/extra_rows.npz
  train:
    cmd: python -m echochess.pipeline.dvc_stages train
    deps:
    - src/game
    - src/data
    - src/features
    - src/models
    - src/ensemble
    - src/bundle
    - src/pipeline/stages
    - src/pipeline/search.py
    - outputs/dvc/settings/train.json
    - outputs/dvc/stages/augmented.npz
    - outputs/dvc/stages/validation.npz
    - outputs/dvc/stages/features.npz
    - outputs/dvc/stages/extra_rows.npz
    outs:
    - outputs/dvc/stages/graphs
    - outputs/dvc/stages/fitted.json
    - outputs/dvc/stages/validation_scores.npz
  score:
    cmd: python -m echochess.pipeline.dvc_stages score
    deps:
    - src/game
    - src/data
    - src/features
    - src/models
    - src/ensemble
    - src/bundle
    - src/pipeline/stages
    - outputs/dvc/settings/score.json
    - outputs/dvc/stages/validation.npz
    - outputs/dvc/stages/fresh_validation.npz
    - outputs/dvc/stages/validation_scores.npz
    - outputs/dvc/stages/graphs
    - outputs/dvc/stages/fitted.json
    outs:
    - outputs/dvc/stages/wide_validation.npz
  tune_thresholds:
    cmd: python -m echochess.pipeline.dvc_stages tune_thresholds
    deps:
    - src/game
    - src/data
    - src/features
    - src/models
    - src/ensemble
    - src/bundle
    - src/pipeline/stages
    - outputs/dvc/settings/tune_thresholds.json
    - outputs/dvc/stages/wide_validation.npz
    outs:
    - outputs/dvc/stages/thresholds.json
  ensemble:
    cmd: python -m echochess.pipeline.dvc_stages ensemble
    deps:
    - src/game
    - src/data
    - src/features
    - src/models
    - src/ensemble
    - src/bundle
    - src/pipeline/stages
    - outputs/dvc/settings/ensemble.json
    - outputs/dvc/stages/wide_validation.npz
    - outputs/dvc/stages/thresholds.json
    - outputs/dvc/stages/calibration.npz
    - outputs/dvc/stages/graphs
    - outputs/dvc/stages/fitted.json
    outs:
    - outputs/dvc/stages/voting.json
    - outputs/dvc/stages/probability.json
  evaluate:
    cmd: python -m echochess.pipeline.dvc_stages evaluate
    deps:
    - src/game
    - src/data
    - src/features
    - src/models
    - src/ensemble
    - src/bundle
    - src/pipeline/stages
    - src/pipeline/race.py
    - outputs/dvc/settings/evaluate.json
    - outputs/dvc/stages/ingested.json
    - outputs/dvc/stages/train.npz
    - outputs/dvc/stages/validation.npz
    - outputs/dvc/stages/calibration.npz
    - outputs/dvc/stages/test.npz
    - outputs/dvc/stages/fresh_test.npz
    - outputs/dvc/stages/wide_validation.npz
    - outputs/dvc/stages/graphs
    - outputs/dvc/stages/fitted.json
    - outputs/dvc/stages/thresholds.json
    - outputs/dvc/stages/voting.json
    - outputs/dvc/stages/probability.json
    outs:
    - outputs/dvc/stages/test_scores.npz
    - outputs/dvc/stages/answers.npz
    - outputs/dvc/stages/evaluation.json
    - outputs/dvc/scores.csv
    - outputs/dvc/metrics.json
  plot:
    cmd: python -m echochess.pipeline.dvc_stages plot
    deps:
    - src/game
    - src/data
    - src/features
    - src/models
    - src/ensemble
    - src/bundle
    - src/pipeline/stages
    - src/pipeline/reporting
    - outputs/dvc/settings/plot.json
    - outputs/dvc/stages/train.npz
    - outputs/dvc/stages/test_scores.npz
    - outputs/dvc/stages/fitted.json
    - outputs/dvc/stages/evaluation.json
    outs:
    - outputs/dvc/plots
  package:
    cmd: python -m echochess.pipeline.dvc_stages package
    deps:
    - src/game
    - src/data
    - src/features
    - src/models
    - src/ensemble
    - src/bundle
    - src/pipeline/stages
    - outputs/dvc/settings/package.json
    - outputs/dvc/stages/train.npz
    - outputs/dvc/stages/validation.npz
    - outputs/dvc/stages/validation_scores.npz
    - outputs/dvc/stages/graphs
    - outputs/dvc/stages/fitted.json
    - outputs/dvc/stages/evaluation.json
    outs:
    - outputs/dvc/bundle.zip
  publish:
    cmd: python -m echochess.pipeline.dvc_stages publish
    deps:
    - src/game
    - src/data
    - src/features
    - src/models
    - src/ensemble
    - src/bundle
    - src/pipeline/stages
    - src/pipeline/reporting
    - src/pipeline/tracking
    - outputs/dvc/settings/publish.json
    - outputs/dvc/data
    - outputs/dvc/stages/levels.npz
    - outputs/dvc/stages/augmented.npz
    - outputs/dvc/stages/fresh_validation.npz
    - outputs/dvc/stages/test.npz
    - outputs/dvc/stages/fresh_test.npz
    - outputs/dvc/stages/test_scores.npz
    - outputs/dvc/stages/answers.npz
    - outputs/dvc/stages/fitted.json
    - outputs/dvc/stages/evaluation.json
    - outputs/dvc/scores.csv
    - outputs/dvc/plots
    - outputs/dvc/bundle.zip
    outs:
    - outputs/dvc/report.html
    - outputs/dvc/report.json
metrics:
- outputs/dvc/metrics.json
plots:
- outputs/dvc/plots
