# src/pipeline/dvc_stages.py says which steps of a run each stage calls.
stages:
  configure:
    cmd: python -m echochess.pipeline.dvc_stages configure
    deps:
      - conf
      - src
    params:
      - params.yaml:
    outs:
      - outputs/dvc/settings
  prepare:
    cmd: python -m echochess.pipeline.dvc_stages prepare
    deps:
      - outputs/dvc/settings/prepare.json
      - data
      - src
    outs:
      - outputs/dvc/data
      - outputs/dvc/stages/prepared.joblib
  train:
    cmd: python -m echochess.pipeline.dvc_stages train
    deps:
      - outputs/dvc/settings/train.json
      - outputs/dvc/stages/prepared.joblib
      - src
    outs:
      - outputs/dvc/stages/members.joblib
  evaluate:
    cmd: python -m echochess.pipeline.dvc_stages evaluate
    deps:
      - outputs/dvc/settings/evaluate.json
      - outputs/dvc/stages/prepared.joblib
      - outputs/dvc/stages/members.joblib
      - src
    outs:
      - outputs/dvc/bundle.zip
      - outputs/dvc/report.html
      - outputs/dvc/report.json
      - outputs/dvc/scores.csv
      - outputs/dvc/mistakes.csv
      - outputs/dvc/plots
    metrics:
      - outputs/dvc/metrics.json
plots:
  - outputs/dvc/plots
