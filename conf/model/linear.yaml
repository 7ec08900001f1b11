# @package members.linear
_target_: sklearn.pipeline.make_pipeline
_args_:
  - _target_: sklearn.preprocessing.StandardScaler
  - _target_: sklearn.linear_model.LogisticRegression
    C: 0.003
    max_iter: 500
search:
  logisticregression__C: [0.0003, 1.0]
