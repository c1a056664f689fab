"""Whether a movie should go to a GPU, told without importing torch."""

import os

DRIVERS = ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd")
"""NVIDIA's, WSL's and AMD's."""
WORTH_A_GPU = 100e6
"""Pixels in a movie. With fewer, two cores are done before a GPU has made up for starting torch."""


def may_take_gpu(device: str, pixels: float) -> bool:
    if device == "auto":
        return pixels >= WORTH_A_GPU and any(map(os.path.exists, DRIVERS))
    return device == "cuda"
