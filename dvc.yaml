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
    - outputs/dvc/settings/ingest.json
    outs:
    - outputs/dvc/data
    - outputs/dvc/stages/ingest
  split:
    cmd: python -m echochess.pipeline.dvc_stages split
    deps:
    - outputs/dvc/settings/split.json
    - outputs/dvc/stages/ingest
    outs:
    - outputs/dvc/stages/split
  augment:
    cmd: python -m echochess.pipeline.dvc_stages augment
    deps:
    - outputs/dvc/settings/augment.json
    - outputs/dvc/stages/split
    - outputs/dvc/stages/ingest
    outs:
    - outputs/dvc/stages/augment
  features:
    cmd: python -m echochess.pipeline.dvc_stages features
    deps:
    - outputs/dvc/settings/features.json
    - outputs/dvc/stages/augment
    - outputs/dvc/stages/split
    outs:
    - outputs/dvc/stages/features
  oversample:
    cmd: python -m echochess.pipeline.dvc_stages oversample
    deps:
    - outputs/dvc/settings/oversample.json
    - outputs/dvc/stages/augment
    - outputs/dvc/stages/features
    outs:
    - outputs/dvc/stages/oversample
  train:
    cmd: python -m echochess.pipeline.dvc_stages train
    deps:
    - outputs/dvc/settings/train.json
    - outputs/dvc/stages/augment
    - outputs/dvc/stages/features
    - outputs/dvc/stages/oversample
    - outputs/dvc/stages/split
    outs:
    - outputs/dvc/stages/train
  tune:
    cmd: python -m echochess.pipeline.dvc_stages tune
    deps:
    - outputs/dvc/settings/tune.json
    - outputs/dvc/stages/split
    - outputs/dvc/stages/augment
    - outputs/dvc/stages/train
    - outputs/dvc/stages/features
    outs:
    - outputs/dvc/stages/tune
  vote:
    cmd: python -m echochess.pipeline.dvc_stages vote
    deps:
    - outputs/dvc/settings/vote.json
    - outputs/dvc/stages/tune
    - outputs/dvc/stages/split
    - outputs/dvc/stages/train
    - outputs/dvc/stages/features
    - outputs/dvc/stages/augment
    outs:
    - outputs/dvc/stages/vote
  evaluate:
    cmd: python -m echochess.pipeline.dvc_stages evaluate
    deps:
    - outputs/dvc/settings/evaluate.json
    - outputs/dvc/stages/ingest
    - outputs/dvc/stages/augment
    - outputs/dvc/stages/split
    - outputs/dvc/stages/train
    - outputs/dvc/stages/tune
    - outputs/dvc/stages/vote
    outs:
    - outputs/dvc/stages/evaluate
    - outputs/dvc/scores.csv
    - outputs/dvc/mistakes.csv
    - outputs/dvc/plots
    metrics:
    - outputs/dvc/metrics.json
  export:
    cmd: python -m echochess.pipeline.dvc_stages export
    deps:
    - outputs/dvc/settings/export.json
    - outputs/dvc/stages/split
    - outputs/dvc/stages/augment
    - outputs/dvc/stages/features
    - outputs/dvc/stages/train
    - outputs/dvc/stages/evaluate
    outs:
    - outputs/dvc/bundle.zip
  publish:
    cmd: python -m echochess.pipeline.dvc_stages publish
    deps:
    - outputs/dvc/settings/publish.json
    - outputs/dvc/data
    - outputs/dvc/stages/ingest
    - outputs/dvc/stages/augment
    - outputs/dvc/stages/train
    - outputs/dvc/stages/evaluate
    - outputs/dvc/scores.csv
    - outputs/dvc/mistakes.csv
    - outputs/dvc/bundle.zip
    - outputs/dvc/plots
    outs:
    - outputs/dvc/report.html
    - outputs/dvc/report.json
plots:
- outputs/dvc/plots
