"""What the system says of the processor."""

import platform
import re
from pathlib import Path


def proc_field(file: str, name: str) -> str | None:
    try:
        found = re.search(rf"^{name}\s*:\s*(.+)$", Path("/proc", file).read_text(), re.MULTILINE)
    except OSError:
        return None
    return found[1] if found else None


def cpu_name() -> str:
    return proc_field("cpuinfo", "model name") or platform.processor() or platform.machine()


def cpu_identity() -> str:
    """The name and the design's numbers, since virtual machines and ARM give many processors one name."""
    numbers = (proc_field("cpuinfo", name) for name in ("cpu family", "model", "CPU implementer", "CPU part"))
    return " ".join([cpu_name(), *filter(None, numbers)])
