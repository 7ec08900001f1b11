"""A bundle's whole decision as one ONNX file, which runs without this package."""
