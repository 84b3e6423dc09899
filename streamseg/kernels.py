"""How hot loops are compiled: `kernel` for those that Python calls, `jitable` for those that kernels call."""

from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, TypeVar, cast
from zlib import crc32

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import overload_method

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile on the first call, and keep the machine code in numba's cache."""
    # The cache notices a change only in the kernel's own file. With this name it notices one in a callee.
    function.__qualname__ += f"_{_source_checksum():08x}"
    return cast(_Function, numba.njit(cache=True, **_options(function))(function))


def entry_to(function: _Function) -> _Function:
    """A kernel that only calls a `jitable` function, so that Python can run it compiled."""

    def entry(*arguments: Any) -> Any:
        return function(*arguments)

    entry.__qualname__ = function.__qualname__
    return cast(_Function, kernel(entry))


def jitable(function: _Function) -> _Function:
    """Compile as part of the kernels that call it. A call from Python runs it uncompiled."""

    # Numba's own `register_jitable` would compile it again for each set of options that its callers have.
    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return numba.typeof(_dispatcher(function)).get_call_type(self.context, arguments, keywords)

        def get_impl_key(self, signature: Any) -> Any:
            return _dispatcher(function).get_overload(signature)

    infer_global(function, numba.types.Function(Template))
    return function


@cache
def _dispatcher(function: Callable[..., Any]) -> Any:
    return numba.njit(no_cpython_wrapper=True, pipeline_class=_LinkOnly, **_options(function))(function)


def _options(function: Callable[..., Any]) -> dict[str, Any]:
    return {
        # No test for division by zero, which would keep loops from vectorising.
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
        # Counting references to arrays is slow, and only code that allocates needs it.
        "_nrt": not {"zeros", "empty", "full", "copy"}.isdisjoint(function.__code__.co_names),
    }


class _Unoptimised(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _LinkOnly(Compiler):
    """Compiles a function only far enough for its callers to link it in.

    Numba would optimise it and generate its machine code, and then do both again at each level of callers.
    """

    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx
        self.state.library = _Unoptimised(context.codegen(), function.__qualname__)
        # Numba knows a compiled function by a built-in one, which need only be unique.
        self.state.targetctx = context.subtarget(get_executable=lambda *_: object().__dir__)
        return super().compile_extra(function)


@overload_method(numba.types.BaseNamedTuple, "score", inline="always", strict=False)  # type: ignore[call-arg]
def _score(*types: Any) -> Any:
    """Let kernels call the `score` method of a named tuple, which is how evidence plugs into the filter."""
    return types[0].instance_class.score


@cache
def _source_checksum() -> int:
    sources = sorted(source for source in _sources(files("streamseg")) if b"streamseg.kernels" in source)
    return crc32(b"".join(sources))


def _sources(folder: Traversable) -> Iterator[bytes]:
    for entry in folder.iterdir():
        if entry.name.endswith(".py"):
            yield entry.read_bytes()
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _sources(entry)
