"""Exports a trained ensemble, including its voting, as a single ONNX file that runs without this package."""
