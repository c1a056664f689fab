import os
import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def screen():
    """An X server of our own, so that no window opens on the user's."""
    if not shutil.which("Xvfb") and "CI" not in os.environ:
        pytest.skip("needs Xvfb on the PATH")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        os.environ.update(DISPLAY=f":{server.stdout.readline().strip()}", QT_QPA_PLATFORM="xcb")
        yield
        server.terminate()


@pytest.fixture
def viewer(screen):
    import napari
    from napari.utils.notifications import notification_manager

    viewer = napari.Viewer()
    viewer.window.resize(1380, 960)
    with notification_manager:
        yield viewer
    viewer.close()
    assert not [each for each in notification_manager.records if each.severity == "error"]
