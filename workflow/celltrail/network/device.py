"""Where torch runs the network, and at what precision."""

import torch


def pick_device(wanted: str) -> tuple[torch.device, torch.dtype]:
    """bfloat16 only where the hardware has it: emulated, it is many times slower than float32."""
    if wanted == "cuda" or (wanted == "auto" and torch.cuda.is_available()):
        device, native = "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        device, native = "cpu", bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.device(device), torch.bfloat16 if native else torch.float32
