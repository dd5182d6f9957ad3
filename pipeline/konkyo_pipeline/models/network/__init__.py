"""The torch network: opened from a pre-trained encoder, saved, and exported to ONNX."""
