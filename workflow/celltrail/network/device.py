"""Where the network runs, and at what precision."""

import os

import torch


def cpu_has_bfloat16() -> bool:
    capped = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()
    allowed = any(word in capped for word in ("ALL", "DEFAULT", "BF16", "FP16", "AMX"))
    # Older releases of torch have only the private call.
    private = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return allowed and bool(
        private() if private else torch.cpu.get_capabilities().get("avx512_bf16")
    )


def pick_device(wanted: str) -> tuple[torch.device, torch.dtype]:
    """bfloat16 only where the hardware has it: emulated, it is many times slower than float32."""
    if wanted == "cuda" or (wanted == "auto" and torch.cuda.is_available()):
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.device("cuda"), torch.bfloat16 if native else torch.float32
    return torch.device("cpu"), torch.bfloat16 if cpu_has_bfloat16() else torch.float32
