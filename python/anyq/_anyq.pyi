# The docstrings are in crates/python. `make lint` checks this file against the module.

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, Final, Literal, Self, SupportsIndex, TypeAlias, TypeVar, final, overload

import numpy
from numpy.typing import DTypeLike, NDArray
from typing_extensions import Buffer, CapsuleType, disjoint_base

from . import enum_types as _enums

_BufferT = TypeVar("_BufferT")
_RecordT = TypeVar("_RecordT")
_DeviceType: TypeAlias = _enums.device_type | str
_Events: TypeAlias = Iterable[SyclEvent] | SyclEvent
_Range: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

__version__: str
__pyx_capi__: dict[str, CapsuleType]

def add_search_root(root: str | PathLike[str]) -> None: ...
def fill_array_module(module: object) -> None: ...
def run_command(arguments: Sequence[str]) -> int: ...
def get_platforms() -> list[SyclPlatform]: ...
def lsplatform(verbosity: int = 0) -> None: ...
def get_devices(
    backend: _enums.backend_type | str = "all", device_type: _DeviceType = "all"
) -> list[SyclDevice]: ...
def get_composite_devices() -> list[SyclDevice]: ...
def select_default_device() -> SyclDevice: ...
def select_cpu_device() -> SyclDevice: ...
def select_gpu_device() -> SyclDevice: ...
def select_accelerator_device() -> SyclDevice: ...
def select_by_aspects(required: Sequence[str], excluded: Sequence[str]) -> SyclDevice: ...
def intel_device_info(dev: SyclDevice, /) -> dict[str, int]: ...
def get_device_cached_queue(
    key: SyclDevice | str | tuple[SyclContext, SyclDevice],
) -> SyclQueue: ...
def get_current_queue() -> SyclQueue: ...
def get_num_activated_queues() -> int: ...
def push_queue(queue: SyclQueue) -> None: ...
def initialize_queue(selector: _DeviceType) -> tuple[SyclQueue, str]: ...
def pop_queue() -> None: ...
def set_default_queue(queue: SyclQueue) -> None: ...
def as_usm_memory(obj: object) -> MemoryUSMDevice | MemoryUSMShared | MemoryUSMHost: ...
def create_program_from_source(q: SyclQueue, src: str, copts: str = "") -> SyclProgram: ...
def create_program_from_spirv(
    q: SyclQueue,
    IL: Buffer,
    copts: str = "",
    specializations: Sequence[SpecializationConstant] | None = None,
) -> SyclProgram: ...

@disjoint_base
class SyclPlatform:
    name: Final[str]
    vendor: Final[str]
    version: Final[str]
    backend: Final[_enums.backend_type]
    default_context: Final[SyclContext]
    def __new__(cls, arg: str | SyclPlatform | None = None) -> Self: ...
    def get_devices(self, device_type: _DeviceType = "all") -> list[SyclDevice]: ...
    def get_composite_devices(self) -> list[SyclDevice]: ...
    def print_platform_info(self, verbosity: int = 0) -> None: ...

@disjoint_base
class SyclDevice:
    name: Final[str]
    vendor: Final[str]
    vendor_id: Final[int | None]
    version: Final[str]
    backend_version: Final[str]
    driver_version: Final[str]
    backend: Final[_enums.backend_type]
    device_type: Final[_enums.device_type]
    is_cpu: Final[bool]
    is_gpu: Final[bool]
    is_accelerator: Final[bool]
    is_available: Final[bool]
    sycl_platform: Final[SyclPlatform]
    filter_string: Final[str]
    default_selector_score: Final[int]
    parent_device: Final[SyclDevice | None]
    composite_device: Final[SyclDevice | None]
    address_bits: Final[int]
    max_compute_units: Final[int]
    max_clock_frequency: Final[int | None]
    profiling_timer_resolution: Final[int | None]
    max_work_item_dims: Final[int]
    max_work_group_size: Final[int]
    max_work_item_sizes1d: Final[tuple[int]]
    max_work_item_sizes2d: Final[tuple[int, int]]
    max_work_item_sizes3d: Final[tuple[int, int, int]]
    max_work_item_sizes: Final[tuple[int, int, int]]
    max_num_sub_groups: Final[int | None]
    sub_group_sizes: Final[list[int]]
    sub_group_independent_forward_progress: Final[bool]
    max_parameter_size: Final[int | None]
    global_mem_size: Final[int]
    max_mem_alloc_size: Final[int]
    mem_base_addr_align: Final[int | None]
    error_correction_support: Final[bool | None]
    global_mem_cache_type: Final[_enums.global_mem_cache_type]
    global_mem_cache_size: Final[int | None]
    global_mem_cache_line_size: Final[int | None]
    local_mem_type: Final[_enums.local_mem_type | None]
    local_mem_size: Final[int]
    half_fp_config: Final[tuple[_enums.fp_config, ...]]
    single_fp_config: Final[tuple[_enums.fp_config, ...]]
    double_fp_config: Final[tuple[_enums.fp_config, ...]]
    atomic_memory_order_capabilities: Final[tuple[_enums.memory_order, ...]]
    atomic_memory_scope_capabilities: Final[tuple[_enums.memory_scope, ...]]
    atomic_fence_order_capabilities: Final[tuple[_enums.memory_order, ...]]
    atomic_fence_scope_capabilities: Final[tuple[_enums.memory_scope, ...]]
    partition_max_sub_devices: Final[int]
    partition_properties: Final[tuple[_enums.partition_property, ...]]
    partition_affinity_domains: Final[tuple[str, ...]]
    partition_type_property: Final[_enums.partition_property]
    partition_type_affinity_domain: Final[str]
    max_read_image_args: Final[int | None]
    max_write_image_args: Final[int | None]
    max_samplers: Final[int | None]
    image_2d_max_width: Final[int | None]
    image_2d_max_height: Final[int | None]
    image_3d_max_width: Final[int | None]
    image_3d_max_height: Final[int | None]
    image_3d_max_depth: Final[int | None]
    image_max_buffer_size: Final[int | None]
    has_aspect_cpu: Final[bool]
    has_aspect_gpu: Final[bool]
    has_aspect_accelerator: Final[bool]
    has_aspect_custom: Final[bool]
    has_aspect_fp16: Final[bool]
    has_aspect_fp64: Final[bool]
    has_aspect_atomic64: Final[bool]
    has_aspect_image: Final[bool]
    has_aspect_online_compiler: Final[bool]
    has_aspect_online_linker: Final[bool]
    has_aspect_queue_profiling: Final[bool]
    has_aspect_usm_device_allocations: Final[bool]
    has_aspect_usm_host_allocations: Final[bool]
    has_aspect_usm_shared_allocations: Final[bool]
    has_aspect_usm_system_allocations: Final[bool]
    has_aspect_usm_atomic_host_allocations: Final[bool]
    has_aspect_usm_atomic_shared_allocations: Final[bool]
    has_aspect_host_debuggable: Final[bool]
    has_aspect_emulated: Final[bool]
    has_aspect_is_component: Final[bool]
    has_aspect_is_composite: Final[bool]
    preferred_vector_width_char: Final[int]
    preferred_vector_width_short: Final[int]
    preferred_vector_width_int: Final[int]
    preferred_vector_width_long: Final[int]
    preferred_vector_width_float: Final[int]
    preferred_vector_width_double: Final[int]
    preferred_vector_width_half: Final[int]
    native_vector_width_char: Final[int]
    native_vector_width_short: Final[int]
    native_vector_width_int: Final[int]
    native_vector_width_long: Final[int]
    native_vector_width_float: Final[int]
    native_vector_width_double: Final[int]
    native_vector_width_half: Final[int]
    def __new__(cls, arg: str | SyclDevice | None = None) -> Self: ...
    def get_filter_string(
        self, include_backend: bool = True, include_device_type: bool = True
    ) -> str: ...
    def get_device_id(self) -> int: ...
    def get_unpartitioned_parent_device(self) -> SyclDevice: ...
    def create_sub_devices(self, *, partition: int | Iterable[int] | str) -> list[SyclDevice]: ...
    def component_devices(self) -> list[SyclDevice]: ...
    def can_access_peer(self, peer: SyclDevice, value: str = "access_supported") -> bool: ...
    def enable_peer_access(self, peer: SyclDevice) -> None: ...
    def disable_peer_access(self, peer: SyclDevice) -> None: ...
    def print_device_info(self) -> None: ...
    def dump_device_info(self) -> None: ...
    def get_device_name(self) -> str: ...
    def get_vendor_name(self) -> str: ...
    def get_driver_version(self) -> str: ...
    def addressof_ref(self) -> int: ...
    def __copy__(self) -> Self: ...
    def __deepcopy__(self, _memo: object) -> Self: ...

@disjoint_base
class SyclContext:
    device_count: Final[int]
    sycl_platform: Final[SyclPlatform]
    atomic_memory_order_capabilities: Final[tuple[_enums.memory_order, ...]]
    atomic_memory_scope_capabilities: Final[tuple[_enums.memory_scope, ...]]
    atomic_fence_order_capabilities: Final[tuple[_enums.memory_order, ...]]
    atomic_fence_scope_capabilities: Final[tuple[_enums.memory_scope, ...]]
    def __new__(
        cls, arg: str | SyclDevice | Sequence[SyclDevice] | SyclContext | CapsuleType | None = None
    ) -> Self: ...
    def get_devices(self) -> list[SyclDevice]: ...
    def memory_usage(self) -> dict[str, int]: ...
    def trim_memory(self) -> None: ...
    def addressof_ref(self) -> int: ...
    def _get_capsule(self) -> CapsuleType: ...

@disjoint_base
class SyclEvent:
    execution_status: Final[_enums.event_status_type]
    backend: Final[_enums.backend_type]
    profiling_info_submit: Final[int]
    profiling_info_start: Final[int]
    profiling_info_end: Final[int]
    def __new__(cls, arg: CapsuleType | None = None) -> Self: ...
    def wait(self) -> None: ...
    @staticmethod
    def wait_for(event: _Events) -> None: ...
    def get_wait_list(self) -> list[SyclEvent]: ...
    def addressof_ref(self) -> int: ...
    def _get_capsule(self) -> CapsuleType: ...

@disjoint_base
class SyclQueue:
    sycl_device: Final[SyclDevice]
    sycl_context: Final[SyclContext]
    backend: Final[_enums.backend_type]
    name: Final[str]
    driver_version: Final[str]
    is_in_order: Final[bool]
    has_enable_profiling: Final[bool]
    _is_cached: Final[bool]
    def __new__(
        cls,
        *args: str | SyclDevice | SyclContext | CapsuleType,
        property: int | str | Sequence[int | str] | None = None,
    ) -> Self: ...
    def submit(
        self,
        kernel: SyclKernel,
        args: Iterable[object],
        gS: _Range,
        lS: _Range | None = None,
        dEvents: _Events | None = None,
    ) -> SyclEvent: ...
    def submit_async(
        self,
        kernel: SyclKernel,
        args: Iterable[object],
        gS: _Range,
        lS: _Range | None = None,
        dEvents: _Events | None = None,
    ) -> SyclEvent: ...
    def submit_barrier(self, dependent_events: _Events | None = None) -> SyclEvent: ...
    def _submit_keep_args_alive(self, args: object, dEvents: _Events) -> SyclEvent: ...
    def wait(self) -> None: ...
    def memcpy(self, dest: object, src: object, count: SupportsIndex) -> None: ...
    def memcpy_async(
        self, dest: object, src: object, count: SupportsIndex, dEvents: _Events | None = None
    ) -> SyclEvent: ...
    def copy(
        self, dest: object, src: object, count: SupportsIndex, dtype: DTypeLike = "u1"
    ) -> None: ...
    def copy_async(
        self,
        dest: object,
        src: object,
        count: SupportsIndex,
        dEvents: _Events | None = None,
        dtype: DTypeLike = "u1",
    ) -> SyclEvent: ...
    def memset(self, mem: object, val: SupportsIndex, count: SupportsIndex = 0) -> None: ...
    def memset_async(
        self,
        mem: object,
        val: SupportsIndex,
        count: SupportsIndex = 0,
        dEvents: _Events | None = None,
    ) -> SyclEvent: ...
    def prefetch(self, mem: object, count: SupportsIndex = 0) -> None: ...
    def mem_advise(self, mem: object, count: SupportsIndex, advice: int) -> None: ...
    def get_sycl_device(self) -> SyclDevice: ...
    def get_sycl_context(self) -> SyclContext: ...
    def print_device_info(self) -> None: ...
    def addressof_ref(self) -> int: ...
    def _get_capsule(self) -> CapsuleType: ...
    def __copy__(self) -> Self: ...
    def __deepcopy__(self, _memo: object) -> Self: ...

@disjoint_base
class _Memory:
    nbytes: Final[int]
    size: Final[int]
    sycl_queue: Final[SyclQueue]
    sycl_context: Final[SyclContext]
    sycl_device: Final[SyclDevice]
    reference_obj: Final[object]
    _pointer: Final[int]
    ptr: Final[int]
    __sycl_usm_array_interface__: Final[dict[str, Any]]
    def get_usm_type(
        self, syclobj: SyclQueue | SyclContext | None = None
    ) -> Literal["device", "shared", "host", "unknown"]: ...
    def get_usm_type_enum(self, syclobj: SyclQueue | SyclContext | None = None) -> int: ...
    @overload
    def copy_to_host(self, obj: None = None) -> NDArray[numpy.uint8]: ...
    @overload
    def copy_to_host(self, obj: _BufferT) -> _BufferT: ...
    def copy_from_host(self, obj: Buffer | NDArray[Any]) -> None: ...
    def copy_from_device(self, sycl_usm_ary: object) -> None: ...
    def memset(self, val: int = 0) -> None: ...
    def tobytes(self) -> bytes: ...
    def __bytes__(self) -> bytes: ...
    def __len__(self) -> int: ...
    def __deepcopy__(self, _memo: object) -> Self: ...

class MemoryUSMDevice(_Memory):
    def __new__(
        cls,
        other: object,
        *,
        alignment: int = 0,
        queue: SyclQueue | None = None,
        copy: bool = False,
    ) -> Self: ...

class MemoryUSMShared(_Memory):
    def __new__(
        cls,
        other: object,
        *,
        alignment: int = 0,
        queue: SyclQueue | None = None,
        copy: bool = False,
    ) -> Self: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

class MemoryUSMHost(_Memory):
    def __new__(
        cls,
        other: object,
        *,
        alignment: int = 0,
        queue: SyclQueue | None = None,
        copy: bool = False,
    ) -> Self: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

@final
class WorkGroupMemory:
    def __new__(cls, size_or_dtype: int | str, count: int | None = None, /) -> Self: ...
    @staticmethod
    def is_available() -> bool: ...

@final
class LocalAccessor:
    def __new__(cls, dtype: str, shape: Sequence[int]) -> Self: ...

@final
class RawKernelArg:
    def __new__(cls, buffer_or_size: Buffer | int, address: int | None = None, /) -> Self: ...
    @staticmethod
    def is_available() -> bool: ...

@final
class SyclProgram:
    def get_sycl_kernel(self, kernel_name: str) -> SyclKernel: ...
    def has_sycl_kernel(self, kernel_name: str) -> bool: ...
    def addressof_ref(self) -> int: ...

@final
class SyclKernel:
    num_args: Final[int]
    work_group_size: Final[int]
    preferred_work_group_size_multiple: Final[int]
    private_mem_size: Final[int]
    max_num_sub_groups: Final[int]
    max_sub_group_size: Final[int]
    compile_num_sub_groups: Final[int]
    compile_sub_group_size: Final[int]
    def get_function_name(self) -> str: ...
    def get_num_args(self) -> int: ...
    def addressof_ref(self) -> int: ...

@final
class SpecializationConstant:
    id: Final[int]
    def __new__(cls, id: int, value: bool | Buffer | numpy.generic) -> Self: ...

@final
class Profiler:
    def __new__(cls) -> Self: ...
    def finish(self, wait: bool) -> None: ...
    def table(self) -> str | None: ...
    def trace(self) -> str: ...
    def totals(self) -> tuple[int, float]: ...
    def records(self, make: type[_RecordT]) -> list[_RecordT]: ...
