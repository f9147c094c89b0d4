"""Platforms, devices and their selection."""

import os
import re

import pytest

import anyq
from anyq import SyclContext, SyclDevice, SyclDeviceCreationError, SyclPlatform, SyclQueue

PROPERTIES = [name for name in dir(SyclDevice) if not callable(getattr(SyclDevice, name))]


def test_import_loads_no_driver_and_no_numpy(python):
    code = """
        import re, sys, anyq
        with open("/proc/self/maps") as maps:
            print(re.findall("(?i)opencl|intelocl|pocl|libcuda|nvrtc|amdhip|libze_", maps.read()))
        print("numpy" in sys.modules)
    """
    assert python(code).split() == ["[]", "False"]


def test_there_is_a_cpu_without_any_driver(python, tmp_path):
    code = """
        import anyq
        queue = anyq.SyclQueue("cpu")
        data = anyq.memory.MemoryUSMShared(3, queue=queue)
        data.memset(65)
        print(queue.backend.name, bytes(data).decode())
    """
    assert python(code, OCL_ICD_VENDORS=str(tmp_path)) == "native_cpu AAA"


def test_the_selector_variable_counts_until_first_use(python):
    code = """
        import os, anyq
        os.environ["ONEAPI_DEVICE_SELECTOR"] = "native_cpu:*"
        print(*(device.filter_string for device in anyq.get_devices()))
    """
    assert python(code, ONEAPI_DEVICE_SELECTOR="cuda:*") == "native_cpu:cpu:0"


@pytest.mark.parametrize("value", ["native_cpu:cpu:0", " Native_CPU : CPU ", "native_cpu:0;"])
def test_the_selector_variable_as_people_write_it(python, value):
    code = "import anyq; print(*(d.filter_string for d in anyq.get_devices()))"
    assert python(code, ONEAPI_DEVICE_SELECTOR=value) == "native_cpu:cpu:0"


def test_a_malformed_selector_variable_is_named_by_every_entry_point(python):
    code = """
        import anyq
        calls = [anyq.get_devices, anyq.get_platforms, anyq.SyclDevice, anyq.SyclQueue,
                 anyq.SyclContext, anyq.SyclPlatform, anyq.get_current_queue, anyq.has_gpu_devices]
        for call in calls:
            try:
                call()
            except Exception as error:
                print("ONEAPI_DEVICE_SELECTOR" in str(error) and "garbage" in str(error))
    """
    assert python(code, ONEAPI_DEVICE_SELECTOR="garbage").split() == ["True"] * 8


@pytest.mark.parametrize(
    "text", ["", "-1", "+0", "*", "cpu:cpu", "host", "a:b:c:d", "cpu:99", "\0"]
)
@pytest.mark.parametrize(
    ("constructor", "error"),
    [
        (SyclDevice, SyclDeviceCreationError),
        (SyclQueue, anyq.SyclQueueCreationError),
        (SyclContext, anyq.SyclContextCreationError),
        (SyclPlatform, ValueError),
    ],
)
def test_a_bad_filter_raises_the_constructors_own_error(constructor, error, text):
    with pytest.raises(error):
        constructor(text)


def test_no_match_lists_the_devices(device):
    with pytest.raises(SyclDeviceCreationError, match=re.escape(device.filter_string)):
        SyclDevice(f"{device.backend.name}:99")


def test_every_form_of_filter_string_finds_the_device_again(device):
    forms = [
        device.get_filter_string(backend, kind)
        for backend in (True, False)
        for kind in (True, False)
    ]
    forms += [" " + device.filter_string.upper().replace(":", " : "), str(device.get_device_id())]
    assert {SyclDevice(form) for form in forms} == {device}


def test_lists_of_devices_agree(device):
    assert device in anyq.get_devices(device.backend, device.device_type)
    assert device in anyq.get_devices(device.backend.name.upper(), f" {device.device_type.name} ")
    assert device in device.sycl_platform.get_devices()
    assert device.sycl_platform in anyq.get_platforms()
    assert anyq.get_devices() == [d for p in anyq.get_platforms() for d in p.get_devices()]


@pytest.mark.parametrize("argument", ["backend", "device_type"])
def test_a_misspelt_class_of_devices_is_refused(argument):
    with pytest.raises(ValueError, match="'cdua'"):
        anyq.get_devices(**{argument: "cdua"})
    with pytest.raises(TypeError):
        anyq.get_devices(**{argument: 1})


def test_the_default_device_has_the_best_score():
    best = max(anyq.get_devices(), key=lambda device: device.default_selector_score)
    assert anyq.select_default_device() == SyclDevice() == best


def test_selection_by_aspects(device):
    kind = device.device_type.name
    assert anyq.select_device_with_aspects(kind).device_type == device.device_type
    with pytest.raises(SyclDeviceCreationError, match=kind):
        anyq.select_device_with_aspects([kind], excluded_aspects=[kind])
    with pytest.raises(AttributeError, match="fp128"):
        anyq.select_device_with_aspects("fp128")


@pytest.mark.filterwarnings("ignore:.*max_work_item_sizes3d:DeprecationWarning")
def test_every_property_is_documented_and_readable(device):
    for name in PROPERTIES:
        if not name.startswith("_"):
            assert getattr(SyclDevice, name).__doc__, name
            getattr(device, name)
    with pytest.raises(AttributeError):
        device.name = "mine"


def test_properties_are_consistent(device):
    assert [device.is_cpu, device.is_gpu] == [device.has_aspect_cpu, device.has_aspect_gpu]
    assert device.max_mem_alloc_size <= device.global_mem_size
    assert device.max_work_item_sizes3d[-2:] == device.max_work_item_sizes2d
    assert device.max_work_item_sizes3d[-1:] == device.max_work_item_sizes1d
    assert bool(device.double_fp_config) == device.has_aspect_fp64
    assert anyq.fp_config.inf_nan in device.single_fp_config
    assert device.partition_type_property is anyq.partition_property.no_partition
    assert device.partition_type_affinity_domain == "not_applicable"
    assert device.address_bits == 64


def test_the_native_cpu_reports_the_operating_systems_figures(python):
    code = "import anyq; print(anyq.SyclDevice('native_cpu').max_compute_units)"
    assert 1 <= int(python(code)) <= len(os.sched_getaffinity(0))


def test_older_spellings(device, capsys):
    assert device.get_device_name() == device.name
    assert device.get_vendor_name() == device.vendor
    assert device.get_driver_version() == device.driver_version
    device.dump_device_info()
    assert device.name in capsys.readouterr().out


def test_listings_grow_with_verbosity(device, capsys):
    texts = []
    for verbosity in range(3):
        anyq.lsplatform(verbosity)
        texts.append(capsys.readouterr().out)
    assert all(device.sycl_platform.name in text for text in texts)
    assert [device.filter_string in text for text in texts] == [False, False, True]


@pytest.fixture
def halves(device):
    if anyq.partition_property.partition_by_counts not in device.partition_properties:
        pytest.skip(f"{device.filter_string} lacks partition_by_counts")
    if device.partition_max_sub_devices < 2:
        pytest.skip(f"{device.filter_string} has one compute unit")
    return device.create_sub_devices(partition=[1, 1])


def test_sub_devices(device, halves):
    assert len({device, *halves}) == 3
    assert f"sub-device 1 of {device.filter_string}" in repr(halves[1])
    for half in halves:
        assert half.max_compute_units == 1
        assert half.parent_device == half.get_unpartitioned_parent_device() == device
        assert half.partition_type_property is anyq.partition_property.partition_by_counts
        assert half.get_device_id() == device.get_device_id()
        with pytest.raises(ValueError, match="root"):
            half.get_filter_string()


def test_a_context_over_sub_devices_shares_its_memory(halves):
    context = SyclContext(halves)
    assert context.get_devices() == halves
    source, target = (anyq.memory.MemoryUSMDevice(4, queue=SyclQueue(context, d)) for d in halves)
    source.copy_from_host(b"abcd")
    target.copy_from_device(source)
    assert bytes(target) == b"abcd"
    with pytest.raises(anyq.SyclQueueCreationError):
        SyclQueue(SyclContext(halves[0]), halves[1])


@pytest.mark.parametrize(
    ("partition", "error"),
    [
        (0, anyq.SyclSubDeviceCreationError),
        (1 << 20, anyq.SyclSubDeviceCreationError),
        ((0, 1), anyq.SyclSubDeviceCreationError),
        ((1 << 31, 1 << 31), anyq.SyclSubDeviceCreationError),
        ("not_applicable", anyq.SyclSubDeviceCreationError),
        ("L9_cache", ValueError),
        ([], ValueError),
        (None, TypeError),
    ],
)
def test_an_impossible_partition(device, partition, error):
    with pytest.raises(error):
        device.create_sub_devices(partition=partition)


def test_a_device_is_not_its_own_peer(device):
    assert not device.can_access_peer(device)
    with pytest.raises(ValueError, match="peer"):
        device.enable_peer_access(device)
    with pytest.raises(ValueError, match="atomics_supported"):
        device.can_access_peer(device, value="telepathy")


def test_contexts(device):
    context = SyclContext(device)
    assert context == SyclContext(context) == SyclQueue(device).sycl_context
    assert context.sycl_platform == device.sycl_platform
    assert device in context.get_devices()
    assert set(context.atomic_fence_scope_capabilities) <= set(
        device.atomic_fence_scope_capabilities
    )
    assert SyclContext([device]).get_devices() == [device]


def test_a_context_cannot_span_platforms(devices):
    if len({device.sycl_platform for device in devices}) < 2:
        pytest.skip("needs two platforms")
    with pytest.raises(anyq.SyclContextCreationError, match="platform"):
        SyclContext(devices)


def test_the_command(python):
    assert "native_cpu:cpu:0" in python(["-m", "anyq", "ls"], ONEAPI_DEVICE_SELECTOR="native_cpu:*")


def test_can_compile(device):
    assert device.can_compile("opencl") == device.can_compile("ocl")
    assert device.can_compile("opencl") == device.has_aspect_online_compiler
    assert device.can_compile("ptx") == (device.backend == anyq.backend_type.cuda)
    assert not device.can_compile("sycl")
    with pytest.raises(ValueError, match="choose from opencl"):
        device.can_compile("fortran")
