"""The recurrent network: defined and trained in torch, and run on a CPU by ONNX Runtime."""
