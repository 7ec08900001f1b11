"""Hyperparameter search with Optuna. A `Task` holds no test rows, so the choice can only rest on validation."""

from typing import Any

from ..ensemble.metrics import roc_auc
from ..models.base import Task
from ..progress import progress_bar, say
from .config import Member


def search_parameters(member: Member, task: Task, trials: int) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The parameters with the best validation ROC AUC, and every trial. The first trial is the config's own."""
    if not trials or not member.search:
        return {}, []

    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    space: dict[str, optuna.distributions.BaseDistribution] = {
        name: optuna.distributions.IntDistribution(low, int(high))
        if isinstance(low, int)
        else optuna.distributions.FloatDistribution(low, high, log=low > 0)
        for name, (low, high) in member.search.items()
    }
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=task.seed))
    configured = member.build()
    study.enqueue_trial({name: value for name in space if (value := getattr(configured, name)) is not None})
    with progress_bar("searching", trials, " trials") as bar:
        for _ in range(trials):
            trial = study.ask(space)
            model = member.build(**trial.params)
            model.fit(task)
            study.tell(
                trial, roc_auc(model.score(task.validation.boards, task.validation.table), task.validation.labels)
            )
            bar.update()
    say(f"Best of {trials} trials: {study.best_params}, with a validation ROC AUC of {study.best_value:.4f}.")
    return study.best_params, [trial.params | {"validation_roc_auc": trial.value} for trial in study.trials]
