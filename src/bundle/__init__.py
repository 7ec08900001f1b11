"""The exported model: one zip with a manifest and an ONNX file for each member."""
