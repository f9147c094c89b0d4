"""Checks random programs against NumPy, fused and unfused, and shrinks those that fail."""

import argparse
import math
import sys

import anyq

from . import campaign, programs, runner, shapes

parser = argparse.ArgumentParser("python -m tests.array.differential", description=__doc__)
add = parser.add_argument
add("--device", help="a filter string (default: the best device)")
add("--first", type=int, default=0, help="the first seed (default: 0)")
add("--count", type=int, default=10_000, help="how many seeds (default: 10000)")
add("--seconds", type=float, default=math.inf, help="start no program after this long")
add("--jobs", type=int, default=1, help="how many processes (default: 1)")
add("--shrink", type=int, default=3, help="how many failures to shrink (default: 3)")
powers = range(shapes.LARGEST + 1)
add("--least", type=int, default=0, choices=powers, metavar="K", help="sizes from about 2**K up")
add("--show", action="store_true", help="only print the program of the first seed")
options = parser.parse_args()
if options.first < 0 or options.count < 1 or options.jobs < 1:
    parser.error("--count and --jobs must be positive, and --first not negative")

device = anyq.SyclDevice(options.device) if options.device else anyq.select_default_device()
options.device = device.filter_string
if options.show:
    print(runner.PRELUDE, programs.write(options.first, device, options.least), sep="\n")
else:
    sys.exit(0 if campaign.run(options) else 1)
