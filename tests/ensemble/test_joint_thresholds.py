from dataclasses import replace

import numpy as np
from scipy.special import expit

from echochess.ensemble.joint_thresholds import joint_thresholds
from echochess.ensemble.thresholds import Validation, member_thresholds
from echochess.ensemble.voting import Voting

CAP = 0.01


def scored(seed, count=40_000):
    """Three members of unlike skill, whose errors are independent."""
    random = np.random.default_rng(seed)
    labels = random.random(count) < 0.5
    scores = expit(np.outer(labels, [3.0, 2.5, 2.0]) + random.normal(-1, 1, (count, 3)))
    return Validation(scores, np.zeros(count, bool), labels)


def recall_and_fpr(voting, levels):
    accepted = voting.decide(levels.scores, levels.prefiltered).accepted
    return accepted[levels.labels].mean(), accepted[~levels.labels].mean()


def test_the_vote_spends_its_cap_and_beats_its_best_member_on_new_levels():
    validation, test = scored(0), scored(1)
    apart = Voting("majority", member_thresholds(validation, CAP))
    together = replace(apart, thresholds=joint_thresholds(apart, validation, CAP))
    assert recall_and_fpr(apart, validation)[1] < 0.1 * CAP
    assert 0.95 * CAP < recall_and_fpr(together, validation)[1] <= CAP

    best_alone = (test.scores[test.labels, 0] > apart.thresholds[0]).mean()
    recall, fpr = recall_and_fpr(together, test)
    assert recall_and_fpr(apart, test)[0] < best_alone < recall - 0.1
    assert fpr < 1.3 * CAP


def test_a_member_alone_keeps_its_own_threshold():
    validation = scored(0)
    alone = validation._replace(scores=validation.scores[:, :1])
    assert joint_thresholds(Voting("majority", (0.7,)), alone, CAP) == (0.7,)


def test_members_that_make_no_mistake_leave_the_cap_unspent():
    noisy = scored(0)
    sure = noisy._replace(scores=0.4 * noisy.scores + 0.6 * noisy.labels[:, np.newaxis])
    voting = Voting("majority", member_thresholds(sure, CAP))
    assert recall_and_fpr(replace(voting, thresholds=joint_thresholds(voting, sure, CAP)), sure) == (1, 0)
