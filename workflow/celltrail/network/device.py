"""Where torch runs the network, and at what precision."""

import torch

from celltrail.core.errors import InputError


def pick_device(wanted: str) -> tuple[torch.device, torch.dtype]:
    """bfloat16 only where the hardware has it: emulated, it is many times slower than float32."""
    if wanted != "cpu" and torch.cuda.is_available():
        device, native = "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
    elif wanted == "cuda":
        raise InputError(
            f"`device` is cuda, but torch {torch.__version__} finds no GPU here. Use `device: auto`, or a machine with a GPU and a torch built for it."
        )
    else:
        device, native = "cpu", bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.device(device), torch.bfloat16 if native else torch.float32
