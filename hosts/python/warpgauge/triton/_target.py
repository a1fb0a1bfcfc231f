"""Which GPU Triton compiles for: the one at hand, or one that is only named."""

import contextlib
import copy
import ctypes
import os
import threading
from collections.abc import Iterator
from typing import Any

from triton.backends.compiler import GPUTarget
from triton.runtime import driver

from .. import _core
from .._error import Error
from ..options import File

_lock = threading.RLock()


class _NamedGpu:
    """All that Triton asks of a driver to compile. The device is a key of its own among a kernel's compiled forms."""

    def __init__(self, architecture: int, purpose: str) -> None:
        self.target = GPUTarget("cuda", architecture, 32)
        self.device = f"warpgauge-sm_{architecture}{purpose}"
        self.threads = {threading.get_ident()}

    def admit_thread(self) -> None:
        self.threads.add(threading.get_ident())

    def get_current_device(self) -> str:
        return self.device

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_current_target(self) -> Any:
        return self.target


class _ForOwnThreads:
    """Triton has one driver for the process, and other threads may be launching kernels."""

    def __init__(self, own: _NamedGpu, drivers: Any) -> None:
        self.own, self.drivers = own, drivers

    def __getattr__(self, name: str) -> Any:
        return getattr(self.own if threading.get_ident() in self.own.threads else self.drivers.active, name)


@contextlib.contextmanager
def compiling_for(gpu: File, purpose: str = "") -> Iterator[_NamedGpu]:
    named = _NamedGpu(_core.architecture(os.fsencode(gpu)), purpose)
    with _lock:
        # Asking for the active driver would start one, which fails where there is no GPU.
        before = copy.copy(driver)
        driver.set_active(_ForOwnThreads(named, before))
        try:
            yield named
        finally:
            vars(driver).update(vars(before))


def _card_name(ordinal: int) -> str:
    name = ctypes.create_string_buffer(256)
    ctypes.CDLL("libcuda.so.1").cuDeviceGetName(name, len(name) - 1, ordinal)
    return name.value.decode()


def gpu_at_hand() -> str:
    """The name of the current card, or its compute capability if it has no device file."""
    try:
        target = driver.active.get_current_target()
    except RuntimeError:
        raise Error('there is no GPU here, so name one, as in gpu="h100"', 3) from None
    if target.backend != "cuda":
        raise Error(f"only NVIDIA's GPUs are modelled, and Triton's backend is {target.backend}", 3)
    with contextlib.suppress(OSError, Error):
        name = _card_name(driver.active.get_current_device())
        if _core.architecture(name.encode()) == target.arch:
            return name
    return f"sm_{target.arch}"
