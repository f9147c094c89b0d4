"""Times random numbers on anyq and its peer in one run: CuPy on a GPU, and else NumPy.

    python benchmarks/random_numbers.py [--device FILTER] [--log2-size N]

Each timed call keeps its result and waits for it, and each result's mean is checked. A ratio above
1 means that anyq is faster.
"""

import argparse
import functools
import importlib.util
from typing import Any

from arrays import measure
from peers import LIBRARIES

import anyq

#: The class of generator, its method, the arguments, and the mean of the distribution.
CASES: list[tuple[str, str, dict[str, Any], float]] = [
    ("default_rng", "random", {}, 0.5),
    ("default_rng", "random", {"dtype": "float32"}, 0.5),
    ("default_rng", "standard_normal", {}, 0),
    ("default_rng", "standard_exponential", {}, 1),
    ("default_rng", "integers", {"low": 0, "high": 10}, 4.5),
    ("default_rng", "standard_gamma", {"shape": 2.5}, 2.5),
    ("default_rng", "poisson", {"lam": 20.0}, 20),
    ("RandomState", "random_sample", {}, 0.5),
]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--device", help="a filter string (default: the best device)")
    parser.add_argument("--log2-size", type=int, help="default: 26 on a GPU, else 22")
    options = parser.parse_args()
    device = anyq.SyclDevice(options.device) if options.device else anyq.select_default_device()
    size = 1 << (options.log2_size or (26 if device.is_gpu else 22))
    peer = "cupy" if device.is_gpu and importlib.util.find_spec("cupy") else "numpy"
    print(f"{size} numbers on {device.filter_string} ({device.name}), in milliseconds")
    print(f"{'':44}{'anyq':>10}{peer:>10}{'ratio':>8}")
    for kind, method, keywords, mean in CASES:
        times = []
        for name in ("anyq", peer):
            library, place = LIBRARIES[name](device), {"device": device} if name == "anyq" else {}
            draw = getattr(getattr(library.np.random, kind)(1, **place), method)
            result, _, warm = measure(functools.partial(draw, size=size, **keywords), library.wait)
            assert abs(float(result.mean()) - mean) < 30 / size**0.5, f"{method} on {name}"
            times.append(warm * 1e3)
        label = f"{kind}.{method}({', '.join(map(str, keywords.values()))})"
        print(f"{label:44}{times[0]:10.3f}{times[1]:10.3f}{times[1] / times[0]:8.2f}")


if __name__ == "__main__":
    main()
