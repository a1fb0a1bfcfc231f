"""Triton's autotuner, timing only the configurations that are predicted to be best."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from triton.runtime import autotuner

from .._error import Error
from ..options import File
from ._launch import by_name
from ._rank import Ranking, rank_configs
from ._target import gpu_at_hand


class PredictionWarning(RuntimeWarning):
    """A prediction failed, so every configuration is timed."""


def _varied_best(times: list[tuple[Any, float]], count: int) -> list[Any]:
    """The model errs alike on like configurations, so among near ties it pays to time one that differs."""
    near_tie = 0.05
    settings = [config.all_kwargs() for config, _ in times]
    varied = {name for one in settings for name in one if any(other.get(name) != one[name] for other in settings)}
    chosen: list[int] = []

    def handicapped(index: int) -> float:
        alike = (sum(settings[index].get(name) == settings[other].get(name) for name in varied) for other in chosen)
        return times[index][1] * (1 + near_tie * max(alike, default=0) / max(len(varied), 1))

    for _ in times[:count]:
        chosen.append(min((index for index in range(len(times)) if index not in chosen), key=handicapped))
    return [times[index][0] for index in chosen]


class Autotuner(autotuner.Autotuner):  # type: ignore[misc]
    """`ranking` is that of the last key that was tuned, or None if it had none."""

    def __init__(
        self, fn: Any, configs: Sequence[Any], key: Sequence[str], top_k: int, gpu: File | None, **options: Any
    ) -> None:
        super().__init__(fn, fn.arg_names, configs, key, **{"reset_to_zero": None, "restore_value": None} | options)
        self.top_k, self.gpu = top_k, gpu
        self.ranking: Ranking | None = None

    def prune_configs(self, kwargs: dict[str, Any]) -> list[Any]:
        configs = list(super().prune_configs(kwargs))
        self.ranking = None
        if len(configs) <= self.top_k:
            return configs
        try:
            return self._best_of(configs, kwargs)
        except Exception as error:  # Whatever Triton itself would raise, it raises when it times them.
            name = self.base_fn.__name__
            message = f"warpgauge cannot predict {name}, so all {len(configs)} configurations are timed: {error}"
            warnings.warn(message, PredictionWarning, stacklevel=4)
            return configs

    def _best_of(self, configs: list[Any], kwargs: dict[str, Any]) -> list[Any]:
        meta = {name: value for name, value in kwargs.items() if name not in ("grid", "warmup")}
        named = by_name(self.fn, (), self.nargs | meta)
        self.ranking = ranking = rank_configs(self.fn, kwargs["grid"], named, configs, self.gpu or gpu_at_hand())
        for ranked in ranking:
            if ranked.fails_at == "model" or ranking[0].duration is None:
                raise Error(f"{ranked.error} ({ranked.config})")
        times = [(ranked.config, ranked.duration.value) for ranked in ranking if ranked.duration and not ranked.repeats]
        return _varied_best(times, self.top_k)


def autotune(
    configs: Sequence[Any], key: Sequence[str], top_k: int = 3, gpu: File | None = None, **options: Any
) -> Callable[[Any], Autotuner]:
    """Stands in for `triton.autotune`, whose other keywords it passes on. Only the `top_k` best predicted are timed.

    `gpu` is the one to predict for; by default, the one at hand.
    """
    if not isinstance(top_k, int) or top_k < 1:
        raise Error(f"top_k is a whole number from 1, not {top_k!r}")
    return lambda fn: Autotuner(fn, configs, key, top_k, gpu, **options)
