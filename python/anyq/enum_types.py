"""The enumerations of anyq. Names are SYCL's, and values are dpctl's, counted from 1."""

from enum import Enum, IntEnum, auto

__all__ = [
    "backend_type",
    "device_type",
    "event_status_type",
    "fp_config",
    "global_mem_cache_type",
    "kernel_arg_type",
    "local_mem_type",
    "memory_order",
    "memory_scope",
    "partition_property",
]


class device_type(Enum):
    """The class of a device. `all` and `automatic` only select; no device has them."""

    all = auto()
    accelerator = auto()
    automatic = auto()
    cpu = auto()
    custom = auto()
    gpu = auto()


class backend_type(Enum):
    """A way of reaching devices. `native_cpu` is built in; `all` only selects."""

    all = auto()
    cuda = auto()
    hip = auto()
    level_zero = auto()
    opencl = auto()
    native_cpu = auto()


class event_status_type(Enum):
    """How far the work behind an event has come."""

    unknown_status = auto()
    submitted = auto()
    running = auto()
    complete = auto()


class global_mem_cache_type(Enum):
    """What a device's cache of global memory holds; `indeterminate` if the driver does not say."""

    indeterminate = auto()
    none = auto()
    read_only = auto()
    read_write = auto()


class local_mem_type(Enum):
    """Where a device keeps work-group memory: in its own, or in global memory."""

    none = auto()
    local = auto()
    global_mem = auto()


class fp_config(Enum):
    """A capability of a floating-point type."""

    denorm = auto()
    inf_nan = auto()
    round_to_nearest = auto()
    round_to_zero = auto()
    round_to_inf = auto()
    fma = auto()
    correctly_rounded_divide_sqrt = auto()
    soft_float = auto()


class partition_property(Enum):
    """A way of splitting a device."""

    no_partition = auto()
    partition_equally = auto()
    partition_by_counts = auto()
    partition_by_affinity_domain = auto()


class memory_order(Enum):
    """An ordering of atomic operations."""

    relaxed = auto()
    acquire = auto()
    release = auto()
    acq_rel = auto()
    seq_cst = auto()


class memory_scope(Enum):
    """The work-items for which an atomic operation is atomic."""

    work_item = auto()
    sub_group = auto()
    work_group = auto()
    device = auto()
    system = auto()


class kernel_arg_type(IntEnum):
    """The codes by which the C interface tells the types of a launch's arguments, from 0."""

    dpctl_int8 = 0
    dpctl_uint8 = auto()
    dpctl_int16 = auto()
    dpctl_uint16 = auto()
    dpctl_int32 = auto()
    dpctl_uint32 = auto()
    dpctl_int64 = auto()
    dpctl_uint64 = auto()
    dpctl_float32 = auto()
    dpctl_float64 = auto()
    dpctl_void_ptr = auto()
    dpctl_local_accessor = auto()
    dpctl_work_group_memory = auto()
    dpctl_raw_kernel_arg = auto()
