import math
import os
import subprocess
import sys

import pytest

from corevoice import InputError
from corevoice.kernels import Engine, cpu


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/\n", {"cpu.max": "150000 100000\n"}, 1.5),
        ("0::/\n", {"cpu.max": "max 100000\n"}, math.inf),
        ("0::/a/b\n", {"a/cpu.max": "200000 100000\n", "a/b/cpu.max": "800000 100000\n"}, 2),
        ("4:cpu,cpuacct:/docker/x\n", {"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        ("4:cpu:/\n", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, math.inf),
    ],
)
def test_container_quota(tmp_path, groups, files, expected):
    write_tree(tmp_path, {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()})
    assert cpu.cpu_quota(tmp_path) == expected


def test_two_threads_of_one_core_count_once(tmp_path):
    lists = {f"sys/devices/system/cpu/cpu{n}/topology/thread_siblings_list": f"{n % 2},{n % 2 + 2}" for n in range(4)}
    write_tree(tmp_path, lists)
    assert [cpu.physical_cores(cpus, tmp_path) for cpus in ({0, 1, 2, 3}, {0, 2}, {0, 3})] == [2, 1, 2]


@pytest.mark.parametrize("quota", [0.3, 1.9])
def test_a_quota_is_rounded_down_but_not_to_zero(monkeypatch, quota):
    monkeypatch.setattr(cpu, "cpu_quota", lambda: quota)
    assert Engine().threads == 1


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no affinity mask")
def test_the_affinity_mask_limits_the_threads():
    code = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "from corevoice.kernels import Engine; print(Engine().threads)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"


def test_an_instruction_set_that_the_cpu_lacks_is_refused(monkeypatch):
    monkeypatch.setenv("COREVOICE_ISA", "sve")
    with pytest.raises(InputError, match="portable"):
        Engine()
