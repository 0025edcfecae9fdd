"""From a kernel to machine code that runs on any recent processor of this machine's family.

Left to itself, numba optimises each function and makes machine code of it, and does both again inside every caller.
Here the functions that a kernel calls stay raw until the kernel is whole, and then all is done once.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import llvmlite.binding as llvm
from numba.core import compiler, event, serialize, types
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import NopythonRewrites
from numba.core.types.iterators import RangeType
from numba.core.types.misc import NoneType
from numba.core.untyped_passes import InlineClosureLikes

GENERIC, WITH_AVX2 = "generic", "x86-64-v3"
_AVX2_FEATURES = {f"+{name}" for name in ("avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave")}
_MANGLED, _ENVIRONMENT = "_ZN", "_ZN08NumbaEnv"  # how numba's symbols begin
_PLAIN_TYPES = types.Number, types.Boolean, types.Record, NoneType, RangeType
_signatures: dict[object, Any] = {}


def processors() -> tuple[str, ...]:
    """The kinds of code that this machine runs, best first. numba's settings, such as NUMBA_CPU_NAME, count."""
    features = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    return (WITH_AVX2, GENERIC) if _AVX2_FEATURES.issubset(features) else (GENERIC,)


def compile_kernel(dispatcher: Any, signature: tuple[Any, ...]) -> bytes:
    """The pickled arguments of numba's `CompileResult._rebuild`. The caller holds numba's compiler lock."""
    flags = cpu_target.options.parse_as_flags(compiler.Flags(), dispatcher.targetoptions)
    flags.no_compile = True
    contexts = dispatcher.typingctx, dispatcher.targetctx
    for context in contexts:
        context.refresh()  # the first time, this compiles numba's own runtime, in the usual way
    library = _RawLibrary(dispatcher.targetctx.codegen(), dispatcher.py_func.__qualname__)
    details = {"dispatcher": dispatcher, "args": signature, "return_type": None}
    with event.trigger_event("numba:compile", data=details), _callees_kept_raw(), _types_kept(), _no_collections():
        result = compiler.compile_extra(*contexts, dispatcher.py_func, signature, None, flags, {}, library)
        library.make_machine_code(result.fndesc)
    return bytes(serialize.dumps(result._replace(type_annotation="")._reduce()))


class StepCompiler(compiler.Compiler):  # type: ignore[misc]
    """Without the passes for closures and array expressions, which steps do not have."""

    def define_pipelines(self) -> list[Any]:
        [pipeline] = super().define_pipelines()
        pipeline.passes = [entry for entry in pipeline.passes if entry[0] not in (InlineClosureLikes, NopythonRewrites)]
        pipeline.finalize()
        return [pipeline]


class _RawLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A function as numba wrote it, and the libraries that it calls."""

    def add_llvm_module(self, module: llvm.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout
        if any(function.name == "NRT_incref" for function in module.functions):
            self._optimize_functions(module)  # needless reference counts would stand in the way of the rest
        self._final_module.link_in(module)

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> "_RawLibrary":
        """numba asks for it only to call `set_env`."""
        return self

    def set_env(self, name: str, environment: object) -> None:
        """There is no code yet that could read it."""

    def _get_module_for_linking(self) -> llvm.ModuleRef:
        """For a function that numba compiles in its usual way."""
        module = self._with_callees()
        for function in module.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"
        return module

    def _with_callees(self) -> llvm.ModuleRef:
        module, libraries = self._final_module.clone(), [self]
        for library in libraries:  # which grows
            if isinstance(library, _RawLibrary):
                libraries += [other for other in dict.fromkeys(library._linking_libraries) if other not in libraries]
        # Of a finished library, the linker takes only what is called by then.
        for library in sorted(libraries[1:], key=lambda other: not isinstance(other, _RawLibrary)):
            is_raw = isinstance(library, _RawLibrary)
            module.link_in(library._final_module if is_raw else library._get_module_for_linking(), preserve=True)
        return module

    def make_machine_code(self, descriptor: Any) -> None:
        module, entry = self._with_callees(), descriptor.llvm_cpython_wrapper_name
        # With one way in, the optimiser is free to merge functions, and to drop the arguments that they do not use.
        for function in module.functions:
            if function.name.startswith(_MANGLED) and function.name != entry and not function.is_declaration:
                function.linkage = "internal"
        for variable in module.global_variables:
            if variable.name.startswith(_ENVIRONMENT) and variable.name != descriptor.env_name:
                variable.linkage = "linkonce_any"  # dropped unless it is read; loading one imports its module
        machine = _machine(processors()[0])
        builder = llvm.create_pass_builder(machine, _tuning())
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(module, builder)
        module.verify()
        if any(variable.name.startswith("numba.dynamic.globals") for variable in module.global_variables):
            raise TypeError(f"{self.name} holds an address, which no other process could use; pass it in instead")
        self._final_module, self._entry, self._machine_code = module, entry, machine.emit_object(module)

    def serialize_using_object_code(self) -> tuple[str, str, tuple[bytes, bytes]]:
        """numba stores the functions beside their code, to link them into others. Loading needs only one name."""
        outline = llvm.parse_assembly(f'define void @"{self._entry}"() {{ ret void }}')
        return self.name, "object", (self._machine_code, outline.as_bitcode())


@cache
def _machine(processor: str) -> llvm.TargetMachine:
    options: dict[str, Any] = {"opt": 3}
    cpu_target.target_context.codegen()._customize_tm_options(options)
    options |= {"cpu": processor, "features": ""}
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(**options)


def _tuning() -> llvm.PipelineTuningOptions:
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False
    return tuning


@contextmanager
def _callees_kept_raw() -> Iterator[None]:
    """Steps, and numba's own versions of `min`, `np.empty` and the like: whatever Python cannot call."""
    codegen = cpu_target.target_context.codegen()

    def create_library(name: str) -> JITCodeLibrary:
        return (_RawLibrary if ConfigStack().top().no_cpython_wrapper else JITCodeLibrary)(codegen, name)

    codegen.create_library = create_library
    try:
        yield
    finally:
        del codegen.create_library


@contextmanager
def _types_kept() -> Iterator[None]:
    """For each `+` and `[]`, numba would try some dozens of definitions again, several times over."""
    context = cpu_target.typing_context
    resolve = context.resolve_function_type

    def remembering(function: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        if named or isinstance(function, types.Dispatcher | str):  # a name stands for indexing by a constant
            return resolve(function, arguments, named)
        key = function, tuple(arguments)
        if (signature := _signatures.get(key)) is None:
            signature = resolve(function, arguments, named)
            # Code that returns an array differs between the callers that count references and those that do not.
            if signature is not None and isinstance(signature.return_type, _PLAIN_TYPES):
                _signatures[key] = signature
        return signature

    context.resolve_function_type = remembering
    try:
        yield
    finally:
        del context.resolve_function_type


@contextmanager
def _no_collections() -> Iterator[None]:
    """The compiler makes millions of objects that live to its end, and the collector would search them often."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
