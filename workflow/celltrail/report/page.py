"""One self-contained page from a template, its scripts and its data."""

import base64
import gzip
import html
import json
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from celltrail.io.paths import atomic

ASSETS = Path(__file__).with_name("assets")


def packed(array: np.ndarray, dtype: str) -> dict[str, str]:
    """For `unpack` in common.js."""
    data = gzip.compress(array.astype(dtype).tobytes(), 3, mtime=0)
    return {"type": dtype, "data": base64.b64encode(data).decode()}


def write_page(
    path: str | Path, template: str, title: str, scripts: list[str], data: dict[str, Any]
) -> None:
    plotly = find_spec("plotly")  # only its JavaScript is needed, not its slow import
    assert plotly and plotly.origin
    files = [
        Path(plotly.origin).parent / "package_data" / "plotly.min.js",
        *(ASSETS / name for name in ["common.js", "plots.js", *scripts]),
    ]
    body = Template((ASSETS / template).read_text("utf-8")).substitute(title=html.escape(title))
    page = Template((ASSETS / "page.html").read_text("utf-8")).substitute(
        title=html.escape(title),
        style=(ASSETS / "style.css").read_text("utf-8"),
        body=body,
        data=json.dumps(data, allow_nan=False).replace("<", "\\u003c"),
        scripts="\n".join(f"<script>{file.read_text('utf-8')}</script>" for file in files),
    )
    with atomic(path) as partial:
        partial.write_text(page, "utf-8")
