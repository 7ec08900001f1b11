"""Bundles: a trained ensemble exported as one zip, with a manifest and an ONNX file for each of its models."""
