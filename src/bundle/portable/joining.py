"""Merges an ensemble's input encoders, models and voting into one ONNX graph, and checks that it predicts the same."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper

from ... import __version__
from ...errors import BundleError
from ...features.views import TABLE
from ...game.board import CELL_LETTERS
from ..manifest import Manifest
from ..predictor import Bundle
from ..scoring import onnx_session
from ..vectors import vectors_of
from .parts import VIEW_GRAPHS, decision_graph

_OPSET = 20
_IR_VERSION = 10
_TOLERANCE = 1e-3
_CARD = {"name", "created", "code_version", "intended_use", "limitations", "supported_levels", "max_fpr", "metrics"}
_SQUARES = "cells[8 * rank + file], counting both from 0: a1 is 0, h1 is 7 and h8 is 63"


def single_file(bundle: Bundle) -> bytes:
    """Return the whole ensemble as one ONNX model's bytes. Raise `BundleError` if a step needs Python code."""
    manifest = bundle.manifest
    manifest.rules.require_standard("the portable ONNX file")
    _refuse_unless_portable(manifest)
    assert manifest.calibration is not None
    cells = helper.make_tensor_value_info("cells", TensorProto.UINT8, ["n", 64])
    solvable = helper.make_tensor_value_info("solvable", TensorProto.BOOL, ["n"])
    probability = helper.make_tensor_value_info("probability", TensorProto.FLOAT, ["n"])
    whole = helper.make_graph([], "echochess", [cells], [solvable, probability])

    batch = _append(whole, _never_empty(), "batch/", {"cells": "cells"})
    views = {}
    for view in dict.fromkeys(member.view for member in manifest.members):
        views[view] = _append(whole, VIEW_GRAPHS[view](), f"views/{view}/", {"cells": batch["filled"]})
    scores = []
    for member, graph in zip(manifest.members, bundle.graphs, strict=True):
        prefix = f"members/{member.name}/"
        *_, last_output = _append(whole, _standard_graph(graph, member.name), prefix, views[member.view]).values()
        scores.append(_append(whole, _last_column(), f"scores/{member.name}/", {"output": last_output})["score"])
    whole.node.append(helper.make_node("Concat", scores, ["scores"], axis=1))
    answers = _append(whole, decision_graph(manifest.voter(), manifest.calibration), "decision/", {"scores": "scores"})
    whole.node.extend(
        helper.make_node("Slice", [inner, batch["start"], batch["count"]], [name]) for name, inner in answers.items()
    )

    model = helper.make_model(whole, ir_version=_IR_VERSION, opset_imports=[helper.make_opsetid("", _OPSET)])
    model.producer_name = "echochess"
    model.producer_version = __version__
    helper.set_model_props(model, _metadata(bundle))
    content: bytes = model.SerializeToString()
    _check(content, bundle)
    return content


def _refuse_unless_portable(manifest: Manifest) -> None:
    needs = []
    if on_features := [member.name for member in manifest.members if member.view == TABLE]:
        needs.append(f"the {manifest.feature_set.name!r} features, for {', '.join(on_features)}")
    for member in manifest.members:
        if member.view not in (TABLE, *VIEW_GRAPHS):
            needs.append(f"the {member.view!r} view, for {member.name}")
    if manifest.prefilter != "none":
        needs.append(f"the {manifest.prefilter!r} pre-filter")
    if needs:
        raise BundleError(
            f"this bundle's decision doesn't fit in an ONNX file, because it needs {' and '.join(needs)}. "
            "Train one that does: python -m train +experiment=portable"
        )
    if manifest.calibration is None:
        raise BundleError("a bundle of format 1 has no probability to export; train it again, or +experiment=portable")


def _standard_graph(content: bytes, member: str) -> onnx.GraphProto:
    model = onnx.load_from_string(content)
    for domain in {node.domain for node in model.graph.node} - {""}:
        raise BundleError(f"{member} uses operators from {domain!r}, which are not standard ones")
    return onnx.version_converter.convert_version(model, _OPSET).graph


def _never_empty() -> onnx.GraphProto:
    """Build a graph that pads an empty batch with one blank level, as max and reshape are undefined on empty input."""
    return onnx.parser.parse_graph(
        """never_empty (uint8[B, 64] cells) => (uint8[F, 64] filled, int64[1] start, int64[1] count)
        <int64[1] zero = {0}> {
            start = Identity(zero)
            count = Shape <end = 1> (cells)
            is_empty = Equal(count, zero)
            missing = Cast <to = 7> (is_empty)
            padding = Concat <axis = 0> (zero, zero, missing, zero)
            filled = Pad(cells, padding)
        }"""
    )


def _last_column() -> onnx.GraphProto:
    """Build a graph that extracts a model's score, which is the last column of its output (see `Model.to_onnx`)."""
    return onnx.parser.parse_graph(
        """last_column (float[] output) => (float[B, 1] score) <int64[1] last = {-1}> {
            table = Flatten(output)
            column = Gather <axis = 1> (table, last)
            score = Cast <to = 1> (column)
        }"""
    )


def _append(whole: onnx.GraphProto, part: onnx.GraphProto, prefix: str, feeds: dict[str, str]) -> dict[str, str]:
    """Copy `part` into `whole`, with `prefix` before its names, and return the new name of each of its outputs.

    `feeds` maps each of the part's inputs to the value in `whole` that supplies it.
    """
    whole.node.extend(helper.make_node("Identity", [feeds[each.name]], [prefix + each.name]) for each in part.input)
    outputs = {each.name: prefix + each.name for each in part.output}
    _rename(part, prefix)
    whole.node.extend(part.node)
    whole.initializer.extend(part.initializer)
    return outputs


def _rename(graph: onnx.GraphProto, prefix: str) -> None:
    """Prefix every name in a graph, in place. `onnx.compose` would miss the outer names that a loop's body uses."""
    for named in (*graph.input, *graph.output, *graph.initializer, *graph.value_info):
        named.name = prefix + named.name
    for node in graph.node:
        node.name = node.name and prefix + node.name
        node.input[:] = [name and prefix + name for name in node.input]  # a blank one stands for an omitted input
        node.output[:] = [name and prefix + name for name in node.output]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _rename(attribute.g, prefix)


def _metadata(bundle: Bundle) -> dict[str, str]:
    vectors = bundle.manifest.test_vectors or vectors_of(bundle)
    entries = {
        "cell_codes": {letter: code for code, letter in enumerate(CELL_LETTERS)},
        "squares": _SQUARES,
        "model_card": bundle.manifest.model_dump(mode="json", include=_CARD),
        "test_vectors": [each.model_dump(include={"fen", "cells", "solvable", "probability"}) for each in vectors],
    }
    return {key: json.dumps(value) for key, value in entries.items()}


def _check(content: bytes, bundle: Bundle) -> None:
    boards = bundle.generator.generate(200, seed=0)
    solvable, probability = onnx_session(content).run(["solvable", "probability"], {"cells": boards})
    judgement = bundle.judge(boards)
    drift = np.abs(probability - bundle.probability(judgement)).max()
    flipped = np.count_nonzero(solvable != judgement.decision.accepted)
    if not drift <= _TOLERANCE or flipped > 1:  # a level may lie right on a threshold
        raise BundleError(f"the ONNX file is off by up to {drift:.2g}, and decides {flipped} levels unlike the bundle")
