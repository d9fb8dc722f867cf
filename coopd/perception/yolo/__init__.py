"""Ultralytics' detect, segment and pose models, run from their ONNX exports."""
