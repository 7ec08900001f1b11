"""Hyperparameter search with Optuna. Trials are scored on validation data, and never see the test set."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...ensemble.roc import roc_auc, roc_curve
from ...errors import ConfigError
from ...models.base import Model, Task
from ...runtime.progress import progress_bar, say
from ..config.sections import Choices, Member, SearchRange


def _fit(model: Model, task: Task) -> None:
    model.fit(task)


def search_parameters(
    member: Member, task: Task, trials: int, fit: Callable[[Model, Task], object] = _fit
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Return the parameters with the best validation ROC AUC, and every trial that did not fail.

    The first trial takes the config's own values, where they lie in the search space.
    """
    if not trials or not member.search:
        return {}, []

    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    space = {name: _distribution(values) for name, values in member.search.items()}
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=task.seed))
    configured = {name: member.build().hyperparameters().get(name) for name in space}
    study.enqueue_trial({name: value for name, value in configured.items() if _holds(member.search[name], value)})
    with progress_bar("searching", trials, " trials") as bar:
        for _ in range(trials):
            trial = study.ask(space)
            try:
                model = member.build(**trial.params)
                fit(model, task)
                study.tell(trial, _validation_auc(model, task))
            except (ValueError, ArithmeticError) as error:  # values that are each valid may not go together
                failure = f"{trial.params}: {str(error).splitlines()[0]}"
                say(f"Skipped trial {trial.number}, {failure}")
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
            bar.update()
    finished = [trial.params | {"validation_roc_auc": trial.value} for trial in study.trials if trial.value is not None]
    if not finished:
        raise ConfigError(f"all {trials} trials of the search failed; the last was {failure}")
    say(f"Best of {len(finished)} trials: {study.best_params}, with a validation ROC AUC of {study.best_value:.4f}.")
    return study.best_params, finished


def _validation_auc(model: Model, task: Task) -> float:
    scores = model.score(task.validation.boards, task.validation.table)
    if not np.isfinite(scores).all():
        raise ArithmeticError("its scores are not finite")
    return roc_auc(roc_curve(scores, task.validation.labels))


def _distribution(values: SearchRange) -> Any:
    from optuna import distributions

    if isinstance(values, Choices):
        return distributions.CategoricalDistribution(values.choices)
    low, high = values
    if isinstance(low, int):
        return distributions.IntDistribution(low, int(high))
    return distributions.FloatDistribution(low, high, log=low > 0)


def _holds(values: SearchRange, value: Any) -> bool:
    if isinstance(values, Choices):
        return value in values.choices
    return isinstance(value, int | float) and bool(values[0] <= value <= values[1])
