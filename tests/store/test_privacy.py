import os
import subprocess
import sys

from corevoice.store.home import home


def test_onnx_runtime_keeps_no_identifier_and_no_events(tmp_path):
    """With its telemetry on, it writes both under the user's home as it is imported."""
    places = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "COREVOICE_HOME": str(home())}
    unset = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    code = "import corevoice, onnxruntime"
    subprocess.run([sys.executable, "-c", code], env=unset | places, check=True)
    assert list(tmp_path.rglob("*onnxruntime*")) == []
