"""Checks a range of seeds in several processes. One that dies or hangs is replaced."""

import collections
import multiprocessing
import queue
import signal
import time

import anyq

from . import programs, runner, shrinker

# The seconds after which one program, or the shrinking of one, counts as hung.
HUNG = 600


def work(options, deadline, following, current, shrunk, failures):
    """Takes seeds from `following`, with the one in hand in `current`, until none are left."""
    device = anyq.SyclDevice(options.device)
    with anyq.device_context(anyq.get_device_cached_queue(device)):
        while time.time() < deadline:
            with following.get_lock():
                seed = current.value = following.value
                if seed >= options.first + options.count:
                    return
                following.value += 1
            signal.alarm(HUNG)
            source = programs.write(seed, device, options.least)
            if failure := runner.check(source):
                with shrunk.get_lock():
                    shrunk.value += 1
                    shrinks = shrunk.value <= options.shrink
                failures.put((seed, failure, shrinker.report(source) if shrinks else ""))


def run(options):
    """Prints each failure and a summary. Returns whether all programs were right."""
    context, start = multiprocessing.get_context("spawn"), time.time()
    following, shrunk = context.Value("q", options.first), context.Value("q", 0)
    failures, kinds = context.Queue(), collections.Counter()

    def launch():
        current = context.RawValue("q", -1)
        arguments = options, start + options.seconds, following, current, shrunk, failures
        process = context.Process(target=work, args=arguments, daemon=True)
        process.start()
        return process, current

    def show(seed, failure, program=""):
        kinds[failure.kind] += 1
        print(f"seed {seed}: {failure}" + (program and f"\n\n{program}\n"), flush=True)

    workers = [launch() for _ in range(options.jobs)]
    while workers or not failures.empty():
        try:
            show(*failures.get(timeout=0.1))
        except queue.Empty:
            for process, current in [it for it in workers if not it[0].is_alive()]:
                workers.remove((process, current))
                if process.exitcode:
                    show(current.value, runner.Failure("the process died", str(process.exitcode)))
                    workers += [launch()] if current.value >= 0 else []

    count, seconds = following.value - options.first, time.time() - start
    print(f"{options.device}: {count} programs from seed {options.first} in {seconds:.0f} s")
    print(f"{kinds.total()} failed", *(f"{n:8} {kind}" for kind, n in kinds.items()), sep="\n")
    return count > 0 and not kinds
