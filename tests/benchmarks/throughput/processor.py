"""The whole machine's busy time, which includes the package cache, the Docker engine and the kernel."""

import os
import threading
import time
from pathlib import Path

import numpy as np


class BusyTime:
    """Keeps readings, since only afterwards is it known when another process began its episodes."""

    def __enter__(self):
        self._readings, self._stop = [_reading()], threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        self._readings.append(_reading())

    def between(self, start, end):
        before, after = np.interp([start, end], *zip(*self._readings, strict=True))
        return float(after - before)

    def _watch(self):
        while not self._stop.wait(0.1):
            self._readings.append(_reading())


def _reading():
    user, nice, system, _idle, _iowait, irq, softirq = map(int, Path("/proc/stat").read_text().split()[1:8])
    return time.time(), (user + nice + system + irq + softirq) / os.sysconf("SC_CLK_TCK")
