"""Turns a play log into training rows. Each row is one attempt at a level, adjusted to a player of average skill."""

from dataclasses import dataclass

import numpy as np

from ...bundle.manifest import SupportedLevels
from ...data.levels import DerivedLevels, Levels
from ...data.plays import Attempts, Numbers, PlayLog, places_of
from ...data.skills import with_skills
from ...data.stream import Stream
from ...errors import DataError
from ...game.fitted_generator import fit_generator
from ...game.symmetry import distinct_keys, family_keys, first_occurrences
from ...runtime.progress import say
from ..config.schema import Config
from ..steps.dataset import Dataset, Splits
from ..steps.ingest import IngestedData
from ..steps.split import deal, require, shares_of
from ..workspace import Workspace

_FEWEST_LEVELS = 5  # solvable ones, in each split
_MOST_ROWS = 200_000


@dataclass(frozen=True)
class WinRateDataset(Dataset):
    """A dataset whose training labels say whether an attempt was won, with the attempts and the players' skills."""

    attempts: Attempts  # on the levels of every split
    learned: Attempts  # those that the training rows stand for
    skills: Numbers  # one for each player, in log-odds, from the weakest to the strongest


def split(config: Config, data: IngestedData, workspace: Workspace) -> Splits:
    """Divide the play log's levels into splits, and check that each split has a few solvable levels."""
    workspace.begin("split")
    splits = deal(config, data, [(data.levels.labels, 0.5)])
    for name in ("test", "validation", "train"):
        share = shares_of(config)[name] / 2
        require(f"the {name} split", _FEWEST_LEVELS, True, getattr(splits, name), data.levels, share)
    return splits


def augment(config: Config, data: IngestedData, splits: Splits, workspace: Workspace) -> WinRateDataset:
    """Estimate the players' skills from the training levels, and turn the attempts on them into training rows."""
    workspace.begin("augment")
    assert data.plays is not None
    main_attempts = data.readings[0].counts["counted_attempts"]
    arguments = (data.plays, main_attempts, splits, data.extra_levels, config.data.levels, config.data.seed)
    dataset = workspace.cache(_dataset, *arguments)
    learned, skills = dataset.learned, dataset.skills
    players = f"allowing for the skills of {len(skills):,} players" if len(skills) else "with no player column"
    say(f"Learning from {len(learned.won):,} attempts on {len(learned):,} solvable training levels, {players}.")
    return dataset


def _dataset(
    log: PlayLog, main_attempts: int, splits: Splits, extra: Levels, most_levels: int, seed: int
) -> WinRateDataset:
    """Build a win-rate dataset from a play log. Attempts after the first `main_attempts` are from `data.extra_path`."""
    held_out = distinct_keys(family_keys(splits.validation.boards), family_keys(splits.test.boards))
    train = Levels.concatenate([splits.train, extra.without(held_out)])
    train = train[first_occurrences(train.boards)]

    is_for_training = np.isin(log.levels, places_of(train.boards, log.boards))
    attempts, skills = with_skills(log, learns_from=is_for_training)
    attempts = attempts.only(is_for_training | (np.arange(len(log.won)) < main_attempts))

    # An unsolvable level has a rate of 0 whatever a model says, so only solvable ones are learned from.
    learned = attempts.on(train.boards[train.labels])
    most_played = np.argsort(-learned.counts, kind="stable")[:most_levels]
    learned = learned[np.sort(most_played)]
    if learned.won.all() or not learned.won.any():
        result = "won" if learned.won.any() else "lost"
        raise DataError(f"every attempt on a solvable training level was {result}; a log needs both wins and losses")
    train_levels, train_won = learned.by_an_average_player(_MOST_ROWS, seed)

    solvable = np.flatnonzero(splits.validation.labels)
    validation = attempts.on(splits.validation.boards[solvable])
    validation_levels, validation_won = validation.by_an_average_player(_MOST_ROWS // 10, seed)
    generator = fit_generator(train.boards)
    return WinRateDataset(
        splits=splits,
        train=Levels(learned.boards[train_levels], train_won),
        validation=DerivedLevels.originals(splits.validation),
        test=DerivedLevels.originals(splits.test),
        early_stopping=Levels(validation.boards[validation_levels], validation_won),
        early_stopping_rows=solvable[validation_levels],
        stream=Stream(generator, seed, held_out),
        generator=generator,
        supported=SupportedLevels.seen_in(learned.boards),
        attempts=attempts,
        learned=learned,
        skills=np.sort(skills),
    )
