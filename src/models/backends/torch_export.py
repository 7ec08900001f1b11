"""ONNX export for any torch network."""

import logging
import warnings
from collections.abc import Mapping

import onnx
import torch
from torch import nn


def network_to_onnx(
    network: nn.Module, example: tuple[torch.Tensor, ...], free_axes: Mapping[str, tuple[int, ...]]
) -> bytes:
    """Export a network to ONNX, with a sigmoid on its logits. `free_axes` lists each input's variable-size axes."""
    return bytes(module_to_onnx(_WithSigmoid(network), example, free_axes, ["score"]).SerializeToString())


def module_to_onnx(
    module: nn.Module, example: tuple[torch.Tensor, ...], free_axes: Mapping[str, tuple[int, ...]], outputs: list[str]
) -> onnx.ModelProto:
    """Export a torch module to ONNX. Its `forward` must take `*inputs`, which are named by the keys of `free_axes`."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    shapes = tuple(dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in free_axes.values())
    with warnings.catch_warnings(action="ignore"):  # the exporter warns about torch's own internals
        program = torch.onnx.export(
            module.eval(),
            example,
            input_names=list(free_axes),
            output_names=outputs,
            dynamic_shapes=(shapes,),
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with local paths in them
    return model


class _WithSigmoid(nn.Module):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return torch.sigmoid(self.module(*inputs))
