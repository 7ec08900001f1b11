"""Where a run leaves its results, relative to its output folder. `artifacts` has what passes between stages."""

BUNDLE = "bundle.zip"
REPORT_HTML = "report.html"
REPORT = "report.json"  # written last: a folder that has it holds a finished run
METRICS = "metrics.json"
SCORES = "scores.csv"
PLOTS = "plots"
DATA = "data"  # generated.csv, rejects.csv and disagreements.csv, where there are any

WORK = "stages"
PREDICTIONS = "stages/answers.npz"
DVC_METRICS = "stages/metrics.json"
SETTINGS = "stages/settings.json"
RECEIPTS = "stages/receipts"  # of finished stages
SCRATCH = "stages/scratch"  # shards and checkpoints, which let an interrupted stage resume
