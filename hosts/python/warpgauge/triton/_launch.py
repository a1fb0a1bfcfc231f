"""Compiles one launch as Triton would, and says how the `predict` command is to be asked about it."""

import contextlib
import contextvars
import operator
import os
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import triton
from triton.runtime import JITFunction
from triton.runtime.autotuner import Autotuner, Heuristics
from triton.runtime.cache import get_cache_manager

from .._error import Error
from ..options import File
from ._target import compiling_for
from ._tensor import as_argument, steering_data


@dataclass
class Compiled:
    cubin: str  # In Triton's cache, beside its metadata.
    work: tuple[object, ...]  # Equal for launches that do the same.
    options: dict[str, Any] = field(default_factory=dict)


def layers(kernel: Any) -> list[Any]:
    """The decorators from the outside in, and last the @triton.jit function."""
    if isinstance(kernel, Autotuner | Heuristics):
        return [kernel, *layers(kernel.fn)]
    if not isinstance(kernel, JITFunction):
        raise Error(f"a @triton.jit function is needed (with TRITON_INTERPRET unset), not a {type(kernel).__name__}")
    return [kernel]


def by_name(kernel: Any, args: Sequence[Any], meta: Mapping[str, Any]) -> dict[str, Any]:
    function = layers(kernel)[-1]
    named = dict(zip(function.arg_names, args, strict=False))
    if len(args) > len(named):
        raise Error(f"{function.__name__} takes {len(named)} arguments, not {len(args)}")
    if twice := named.keys() & meta.keys():
        raise Error(f"{', '.join(sorted(twice))} is given twice for {function.__name__}")
    run_time = {parameter.name for parameter in function.params if not parameter.is_constexpr}
    return {name: as_argument(value) if name in run_time else value for name, value in (named | dict(meta)).items()}


def _scalar(kind: str, value: Any) -> object:
    if kind == "fp16":
        return int.from_bytes(struct.pack("<e", value), "little")
    if kind == "bf16":
        return int.from_bytes(struct.pack("<f", value)[2:], "little")
    return float(value) if kind.startswith("f") else int(value)


def _descriptor(descriptor: Any, layout: Mapping[str, Any] | None) -> Iterator[tuple[str, object]]:
    if layout is None:  # Before Hopper, Triton turns it into a pointer and numbers.
        from triton.backends.driver import decompose_descriptor

        base, *numbers = decompose_descriptor(descriptor)
        yield "buffer", base
    else:
        sizes, box = ("x".join(map(str, reversed(extent))) for extent in (descriptor.shape, layout["block_size"]))
        yield "tensor_map", f"u{8 * layout['elem_size']},{sizes},{box}"
        numbers = [*descriptor.shape, *descriptor.strides]
    yield from (("arg", int(number)) for number in numbers)


def _parameters(kind: Any, value: Any, layouts: Iterator[Any]) -> Iterator[tuple[str, object]]:
    """For each parameter of the cubin that an argument becomes: the flag that gives it, and its value."""
    if isinstance(kind, tuple):
        for inner, item in zip(kind, value, strict=True):
            yield from _parameters(inner, item, layouts)
    elif kind.startswith("tensordesc"):
        yield from _descriptor(value, next(layouts, None))
    elif kind.startswith("*"):
        yield "buffer", value
    elif kind != "constexpr":
        yield "arg", _scalar(kind, value)


def _options(compiled: Any, values: Mapping[str, Any], read: dict[int, bytes | None]) -> dict[str, Any]:
    layouts = iter(getattr(compiled.metadata, "tensordesc_meta", None) or [])
    kinds = compiled.src.signature
    options: dict[str, dict[int, Any]] = {"arg": {}, "buffer": {}, "tensor_map": {}}
    for place, (flag, value) in enumerate(
        _parameters(tuple(kinds.values()), [values[name] for name in kinds], layouts)
    ):
        if flag == "buffer":
            if id(value) not in read:
                read[id(value)] = steering_data(value) if hasattr(value, "dtype") else None
            value = read[id(value)]
        if value is not None:
            options[flag][place] = value
    return options


def _grid(grid: Any, values: Mapping[str, Any]) -> tuple[int, ...]:
    sizes = grid(dict(values)) if callable(grid) else grid
    try:
        return tuple(map(operator.index, sizes if isinstance(sizes, Sequence) else [sizes]))
    except TypeError:
        raise Error(f"a grid is one to three whole numbers, or a function that gives them, not {sizes!r}") from None


def _compile(kernel: Any, grid: Any, named: dict[str, Any]) -> Any:
    """`named` gains what the kernel's heuristics decide."""
    *decorators, function = layers(kernel)
    for decorator in decorators:
        for name, heuristic in decorator.values.items() if isinstance(decorator, Heuristics) else ():
            named[name] = heuristic({"grid": grid, **named})
    return function.warmup(grid=grid, **named)


def compile_ahead(kernel: Any, grid: Any, launches: Iterable[Mapping[str, Any]], gpu: File) -> None:
    """Fills Triton's cache on every core, from Triton 3.5 on. What fails here fails again in `compile_launch`."""
    if not hasattr(triton, "AsyncCompileMode"):
        return

    def submit_all(pool: ThreadPoolExecutor) -> None:
        with contextlib.suppress(Exception), triton.AsyncCompileMode(pool):
            for named in launches:
                _compile(kernel, grid, dict(named))

    # Triton 3.6 keeps a compile that failed among the kernel's compiled forms, and stays in its mode after one. So the
    # forms and the context are both thrown away.
    with compiling_for(gpu, "-ahead") as named_gpu:
        pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)), initializer=named_gpu.admit_thread)
        try:
            contextvars.copy_context().run(submit_all, pool)
            pool.shutdown()
        finally:
            pool.shutdown(cancel_futures=True)
            layers(kernel)[-1].device_caches.pop(named_gpu.device, None)


def compile_launch(
    kernel: Any, grid: Any, named: Mapping[str, Any], gpu: File, read: dict[int, bytes | None]
) -> Compiled:
    """`named` holds the settings of any autotuner. `read` keeps the tensors' data for further launches."""
    function, named = layers(kernel)[-1], dict(named)
    with compiling_for(gpu):
        compiled = _compile(kernel, grid, named)
    bound = function.signature.bind(**{name: named[name] for name in function.arg_names if name in named})
    bound.apply_defaults()
    options = _options(compiled, bound.arguments, read)
    options.update(grid=_grid(grid, bound.arguments), gpu=gpu)
    cubin = get_cache_manager(compiled.hash).get_file(compiled.src.name[:150] + ".cubin")
    if cubin is None:
        raise Error(f"the cubin of {function.__name__} was removed from Triton's cache while this program ran")
    return Compiled(
        cubin, (compiled.asm["cubin"], compiled.metadata.shared, options["grid"], *options["arg"].values()), options
    )
