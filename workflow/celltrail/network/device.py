"""Where the network runs, and at what precision."""

import os

import torch


def pick_device(wanted: str) -> tuple[torch.device, torch.dtype]:
    """bfloat16 only where the hardware has it: emulated, it is many times slower than float32."""
    if wanted == "cuda" or (wanted == "auto" and torch.cuda.is_available()):
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.device("cuda"), torch.bfloat16 if native else torch.float32
    capped = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()
    allowed = any(word in capped for word in ("ALL", "DEFAULT", "BF16", "FP16", "AMX"))
    native = allowed and torch.cpu._is_avx512_bf16_supported()
    return torch.device("cpu"), torch.bfloat16 if native else torch.float32
