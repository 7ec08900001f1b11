"""Corrections to onnxmltools' export of XGBoost."""

import json
import math
from typing import Any

from onnx import NodeProto
from onnx.helper import make_attribute

from ...errors import ConfigError


def as_plain_trees(classifier: Any) -> Any:
    """Return an equivalent XGBoost classifier made of plain, unweighted trees, which onnxmltools exports correctly.

    Trees after early stopping's best round are dropped. A dart booster's tree weights are multiplied into the leaves.
    """
    from xgboost import XGBClassifier

    if not hasattr(classifier, "classes_"):  # unfitted: a vote or a stack fits only copies of it
        return classifier
    if classifier.booster == "gblinear":
        raise ConfigError("XGBoost's booster gblinear has no ONNX export. Use gbtree, dart or LogisticRegression.")
    booster = classifier.get_booster()
    if hasattr(booster, "best_iteration"):
        booster = booster[: booster.best_iteration + 1]
    model = json.loads(booster.save_raw("json"))
    learner = model["learner"]
    if learner["gradient_booster"]["name"] == "dart":
        dart = learner["gradient_booster"]
        learner["gradient_booster"] = dart["gbtree"]
        for tree, weight in zip(dart["gbtree"]["model"]["trees"], dart["weight_drop"], strict=True):
            nodes = zip(tree["split_conditions"], tree["left_children"], strict=True)  # a leaf has its value there
            tree["split_conditions"] = [value * weight if child < 0 else value for value, child in nodes]
    rounds = booster.num_boosted_rounds() * (classifier.get_xgb_params().get("num_parallel_tree") or 1)
    plain = XGBClassifier(n_estimators=rounds, missing=classifier.missing)
    plain.load_model(bytearray(json.dumps(model).encode()))
    return plain


def restore_base_score(node: NodeProto, classifier: Any) -> None:
    """Add the base score and the final sigmoid to an exported booster. onnxmltools omits them if no tree splits."""
    config = json.loads(classifier.get_booster().save_config())
    base = float(config["learner"]["learner_model_param"]["base_score"].strip("[]"))
    right = {"base_values": [math.log(base / (1 - base))], "post_transform": "LOGISTIC"}
    attributes = [attribute for attribute in node.attribute if attribute.name not in right]
    del node.attribute[:]
    node.attribute.extend([*attributes, *(make_attribute(name, value) for name, value in right.items())])
