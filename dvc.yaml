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
    - outputs/dvc/work/levels.npz
    - outputs/dvc/work/ingested.json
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
    - outputs/dvc/work/levels.npz
    outs:
    - outputs/dvc/work/train.npz
    - outputs/dvc/work/validation.npz
    - outputs/dvc/work/calibration.npz
    - outputs/dvc/work/test.npz
    - outputs/dvc/work/held_out_families.npz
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
    - outputs/dvc/work/train.npz
    - outputs/dvc/work/held_out_families.npz
    outs:
    - outputs/dvc/work/augmented.npz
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
    - outputs/dvc/work/augmented.npz
    - outputs/dvc/work/validation.npz
    outs:
    - outputs/dvc/work/features.npz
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
    - outputs/dvc/work/augmented.npz
    - outputs/dvc/work/features.npz
    outs:
    - outputs/dvc/work/extra_rows.npz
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
    - outputs/dvc/work/augmented.npz
    - outputs/dvc/work/validation.npz
    - outputs/dvc/work/features.npz
    - outputs/dvc/work/extra_rows.npz
    outs:
    - outputs/dvc/work/graphs
    - outputs/dvc/work/fitted.json
    - outputs/dvc/work/validation_scores.npz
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
    - outputs/dvc/work/validation.npz
    - outputs/dvc/work/validation_scores.npz
    outs:
    - outputs/dvc/work/thresholds.json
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
    - outputs/dvc/work/validation.npz
    - outputs/dvc/work/validation_scores.npz
    - outputs/dvc/work/thresholds.json
    - outputs/dvc/work/calibration.npz
    - outputs/dvc/work/graphs
    - outputs/dvc/work/fitted.json
    outs:
    - outputs/dvc/work/voting.json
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
    - outputs/dvc/work/ingested.json
    - outputs/dvc/work/train.npz
    - outputs/dvc/work/validation.npz
    - outputs/dvc/work/calibration.npz
    - outputs/dvc/work/test.npz
    - outputs/dvc/work/validation_scores.npz
    - outputs/dvc/work/graphs
    - outputs/dvc/work/fitted.json
    - outputs/dvc/work/voting.json
    outs:
    - outputs/dvc/work/test_scores.npz
    - outputs/dvc/work/evaluation.json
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
    - outputs/dvc/work/train.npz
    - outputs/dvc/work/test.npz
    - outputs/dvc/work/test_scores.npz
    - outputs/dvc/work/fitted.json
    - outputs/dvc/work/evaluation.json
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
    - outputs/dvc/work/train.npz
    - outputs/dvc/work/validation.npz
    - outputs/dvc/work/validation_scores.npz
    - outputs/dvc/work/graphs
    - outputs/dvc/work/fitted.json
    - outputs/dvc/work/evaluation.json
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
    - outputs/dvc/work/levels.npz
    - outputs/dvc/work/augmented.npz
    - outputs/dvc/work/test.npz
    - outputs/dvc/work/test_scores.npz
    - outputs/dvc/work/fitted.json
    - outputs/dvc/work/evaluation.json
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
