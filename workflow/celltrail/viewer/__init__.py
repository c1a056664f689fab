"""The napari plug-in. `session.py` and `picks.py` do the work, and need no window."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from celltrail.project.record import Record


def open_result(viewer: Any, folder: Path) -> Any:
    """Its layers, and the panel that fixes it."""
    from celltrail.viewer.panel import Panel
    from celltrail.viewer.session import Session

    panel = Panel(viewer, Session(folder))
    viewer.window.add_dock_widget(panel, name=f"celltrail: {panel.session.name}")
    return panel


def reader(path: str | list[str]) -> Callable[[str], list[tuple[None]]] | None:
    """For a result's folder that is dropped on napari."""

    def read(path: str) -> list[tuple[None]]:
        import napari

        open_result(napari.current_viewer(), Path(path))
        return [(None,)]

    return read if isinstance(path, str) and Record(Path(path)).read("recipe") else None


def view(folder: Path | None) -> None:
    import napari

    viewer = napari.Viewer(title="celltrail")
    if folder:
        open_result(viewer, folder)
    else:
        viewer.window.add_plugin_dock_widget("celltrail")
    napari.run()
