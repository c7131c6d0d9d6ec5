"""Runs a batch on two Ray nodes that cannot see its folder, and kills the second node's worker midway.

It must be the first process of new network and process namespaces: all that Ray starts then ends with it.
"""

import os
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

ADDRESS = "127.0.0.1:6379"
RAY = str(Path(sys.executable).with_name("ray"))


def node(hidden, *flags):
    hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', hidden]
    sizes = ["--num-cpus=1", "--object-store-memory=80000000", "--node-ip-address=127.0.0.1"]
    subprocess.run([*hide, RAY, "start", "--disable-usage-stats", *sizes, *flags], check=True, cwd="/")


def raylets():
    return {process for process in psutil.process_iter(["name"]) if process.info["name"] == "raylet"}


def main(folder, *arguments):
    assert os.getpid() == 1
    assert len(Path("/proc/net/route").read_text().splitlines()) <= 1, "this network has a way out"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    # Not in the test's own folder, whose path is too long for a socket's.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as session:
        os.environ["RAY_TMPDIR"] = session
        node(folder, "--head", "--port=6379", "--include-dashboard=false")
        head = raylets()
        node(folder, f"--address={ADDRESS}")
        [second] = raylets() - head
        driver = subprocess.Popen(
            [sys.executable, "-m", "corevoice", "batch", *arguments, "--ray", ADDRESS], cwd=folder
        )
        while driver.poll() is None:
            working = [child for child in second.children(recursive=True) if is_working(child)]
            if working and any(Path(folder, "out").glob("*.wav")):
                working[0].kill()
                print("Killed a worker", flush=True)
                break
            time.sleep(0.02)
        return driver.wait()


def is_working(process):
    try:
        return "".join(process.cmdline()).startswith("ray::_do")
    except psutil.Error:
        return False


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
