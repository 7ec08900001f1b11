"""A correction to onnxmltools' export of XGBoost."""

import json
import math
from typing import Any

from onnx import NodeProto
from onnx.helper import make_attribute


def restore_base_score(node: NodeProto, classifier: Any) -> None:
    """Unless the trees can split, onnxmltools leaves out the logit of the base score and the final sigmoid."""
    config = json.loads(classifier.get_booster().save_config())
    base = float(config["learner"]["learner_model_param"]["base_score"].strip("[]"))
    right = {"base_values": [math.log(base / (1 - base))], "post_transform": "LOGISTIC"}
    attributes = [attribute for attribute in node.attribute if attribute.name not in right]
    del node.attribute[:]
    node.attribute.extend([*attributes, *(make_attribute(name, value) for name, value in right.items())])
