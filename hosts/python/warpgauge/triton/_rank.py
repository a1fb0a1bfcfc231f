"""Predicts one launch, or ranks a kernel's configurations."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.autotuner import Autotuner
from triton.runtime.errors import OutOfResources, PTXASError

from .._commands import run
from .._error import Error
from ..options import File
from ..results import Configuration, Report, Tuning, Value
from ._launch import Compiled, by_name, compile_ahead, compile_launch, layers
from ._target import gpu_at_hand


@dataclass(frozen=True)
class Ranked:
    """A `triton.Config` with its predicted microseconds, or why it has none."""

    config: Any
    duration: Value | None = None
    error: str | None = None
    fails_at: str | None = None  # "compile", "launch", or "model" where it may well run.
    repeats: bool = False  # An earlier one has the same code and launch.


class Ranking(list[Ranked]):
    """Quickest first, and those without a duration last."""

    def __repr__(self) -> str:
        def row(ranked: Ranked) -> str:
            settings = " ".join(f"{name}={value}" for name, value in ranked.config.all_kwargs().items())
            if ranked.duration is None:
                return f"{'':>13}  {settings}: {ranked.error}"
            return f"{ranked.duration.value:10.1f} us  {settings}"

        return "\n".join(map(row, self))


def _time(launch: Compiled) -> Configuration:
    # A launch is only timed, and the time is cached. Findings would take several times as long.
    return run(Tuning, "tune", [launch.cubin], launch.options | {"times_only": True}).configurations[0]


def _settings(named: Mapping[str, Any], config: Any) -> dict[str, Any]:
    if conflicts := named.keys() & config.kwargs.keys():
        raise Error(f"{', '.join(sorted(conflicts))} is given both as an argument and by a configuration")
    settings = {**named, **config.all_kwargs()}
    if config.pre_hook is not None:  # It may set the boxes of tensor descriptors.
        config.pre_hook(settings)
    return settings


def rank_configs(kernel: Any, grid: Any, named: Mapping[str, Any], configs: Sequence[Any], gpu: File) -> Ranking:
    """Triton's own exceptions pass through, but for those that its autotuner takes as a configuration's failure."""
    ranking = Ranking()
    read: dict[int, bytes | None] = {}
    times: dict[tuple[object, ...], Future[Configuration]] = {}
    waiting = []
    compile_ahead(kernel, grid, (_settings(named, config) for config in configs), gpu)
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        for config in configs:
            try:
                launch = compile_launch(kernel, grid, _settings(named, config), gpu, read)
            except (CompileTimeAssertionFailure, OutOfResources, PTXASError) as error:
                cause = str(error).strip().rpartition("\n")[2]
                ranking.append(Ranked(config, error=f"{type(error).__name__}: {cause}", fails_at="compile"))
                continue
            repeats = launch.work in times
            if not repeats:
                times[launch.work] = pool.submit(_time, launch)
            waiting.append((config, times[launch.work], repeats))
        for config, future, repeats in waiting:
            timed = future.result()
            # A fault inside the kernel may come of data that was invented, so only the runtime's refusal is certain.
            fails_at = None if timed.duration else "launch" if timed.fails_at == "launch" else "model"
            ranking.append(Ranked(config, timed.duration, timed.error, fails_at, repeats))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    ranking.sort(key=lambda ranked: ranked.duration.value if ranked.duration else float("inf"))
    return ranking


def _own_configs(kernel: Any, grid: Any, named: Mapping[str, Any]) -> list[Any]:
    tuner = next((layer for layer in layers(kernel) if isinstance(layer, Autotuner)), None)
    if tuner is None:
        return []
    prune = tuner.early_config_prune
    return list(prune(tuner.configs, dict(named), grid=grid, **named) if prune else tuner.configs)


@contextlib.contextmanager
def _as_bad_input(kernel: Any) -> Iterator[None]:
    """Triton has many kinds of exception for a wrong argument or a wrong kernel."""
    try:
        yield
    except Error:
        raise
    except Exception as error:
        raise Error(f"{layers(kernel)[-1].__name__}: {type(error).__name__}: {error}") from error


def rank(
    kernel: Any, grid: Any, *args: Any, gpu: File | None = None, configs: Iterable[Any] | None = None, **meta: Any
) -> Ranking:
    """Autotunes with no GPU: `configs`, or those of the kernel's own autotuner, by their predicted time."""
    named = by_name(kernel, args, meta)
    with _as_bad_input(kernel):
        configs = _own_configs(kernel, grid, named) if configs is None else list(configs)
        if not configs:
            raise Error("there is nothing to rank: give `configs`, or a kernel with an autotuner")
        return rank_configs(kernel, grid, named, configs, gpu or gpu_at_hand())


def predict(kernel: Any, grid: Any, *args: Any, gpu: File | None = None, **meta: Any) -> Report:
    """The report of `kernel[grid](*args, **meta)`, on `gpu` or the one at hand.

    For a tensor, give a real one, an array, a `Tensor` or just its element type. An autotuned kernel is predicted with
    its best configuration, unless its settings are among the arguments.
    """
    named, gpu = by_name(kernel, args, meta), gpu or gpu_at_hand()
    with _as_bad_input(kernel):
        configs = _own_configs(kernel, grid, named)
        if not configs or named.keys() & {"num_warps", "num_stages", *configs[0].kwargs}:
            launch = compile_launch(kernel, grid, named, gpu, {})
        else:
            best = rank_configs(kernel, grid, named, configs, gpu)[0].config
            launch = compile_launch(kernel, grid, _settings(named, best), gpu, {})
    return run(Report, "predict", [launch.cubin], launch.options)
