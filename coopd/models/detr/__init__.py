"""DETR, built as an int8 ONNX graph straight from its safetensors, with no torch."""
