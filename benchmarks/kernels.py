"""Times the portable kernels through anyq's translator against the card's own OpenCL.

    python benchmarks/kernels.py [--device cuda:gpu] [--peer opencl:gpu] [KERNEL ...]

Both devices run the same source on the same data, in turns, and must agree on the result. Times
are the medians of the devices' own event clocks. A ratio below 1 means that `--device` is faster.
"""

import argparse
import statistics
import sys
from pathlib import Path

import numpy as np

import anyq

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.kernels.cases import CASES, source
from tests.kernels.launching import build, download, upload

# Changing from one driver's context to the other's costs time, so a turn has several launches.
TURNS, LAUNCHES = 3, 5


def measure(name: str, queues: list[anyq.SyclQueue], small: bool) -> list[float]:
    """The seconds that the kernel takes on each queue."""
    case = CASES[name](np.random.default_rng(1), min if small else max)
    kernels = [build(queue, source(name), name, case.options) for queue in queues]
    uploads = [[upload(queue, argument) for argument in case.arguments] for queue in queues]

    def launch(i: int) -> anyq.SyclEvent:
        return queues[i].submit(kernels[i], uploads[i], list(case.size), list(case.group))

    last = max(i for i, argument in enumerate(case.arguments) if isinstance(argument, np.ndarray))
    results = []
    for i, uploaded in enumerate(uploads):
        launch(i).wait()
        results.append(download(uploaded[last], case.arguments[last]))
    case.check(*results)

    times: list[list[int]] = [[] for _ in queues]
    for _ in range(TURNS):
        for i, own in enumerate(times):
            # Each timed launch is queued behind another, so none waits for the host.
            events = [launch(i) for _ in range(1 + LAUNCHES)]
            events[-1].wait()
            own += [event.profiling_info_end - event.profiling_info_start for event in events[1:]]
    return [statistics.median(own) * 1e-9 for own in times]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kernels", nargs="*", metavar="KERNEL", help=", ".join(CASES))
    parser.add_argument("--device", default="cuda:gpu")
    parser.add_argument("--peer", default="opencl:gpu")
    parser.add_argument("--small", action="store_true", help="use the sizes of the tests")
    options = parser.parse_args()
    if unknown := set(options.kernels) - set(CASES):
        parser.error(f"no kernel is called {', '.join(sorted(unknown))}")
    filters = [options.device, options.peer]
    try:
        queues = [anyq.SyclQueue(anyq.SyclDevice(f), property="enable_profiling") for f in filters]
    except anyq.SyclDeviceCreationError as error:
        parser.error(str(error))

    for name, queue in zip(filters, queues, strict=True):
        print(f"{name}: {queue.sycl_device.name}, driver {queue.sycl_device.driver_version}")
    print(f"\n| kernel | {options.device}, us | {options.peer}, us | ratio |\n|---|--:|--:|--:|")
    ratios, names = [], options.kernels or list(CASES)
    for name in names:
        try:
            ours, peers = measure(name, queues, options.small)
        except Exception as error:  # One kernel's failure should not cost the others' figures.
            print(f"| {name} | failed: {error!r} |", flush=True)
            continue
        ratios.append(ours / peers)
        print(f"| {name} | {ours * 1e6:.0f} | {peers * 1e6:.0f} | {ratios[-1]:.2f} |", flush=True)
    if ratios:
        print(f"\ngeometric mean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")
    return int(len(ratios) < len(names))


if __name__ == "__main__":
    sys.exit(main())
