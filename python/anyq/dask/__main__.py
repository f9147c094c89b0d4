"""Adds a worker for each device of this host to a Dask cluster, until it closes or Ctrl-C."""

import argparse
import asyncio
import contextlib
from typing import Any

import distributed

import anyq

from ._workers import Partition, worker_options


def _partition(text: str) -> Partition:
    try:
        counts = [int(count) for count in text.split(",")]
    except ValueError:
        return text
    return counts if len(counts) > 1 else counts[0]


async def _serve(scheduler: str, workers: list[dict[str, Any]]) -> None:
    async with contextlib.AsyncExitStack() as stack:
        nannies = [distributed.Nanny(scheduler, **options) for options in workers]
        await asyncio.gather(*map(stack.enter_async_context, nannies))
        await asyncio.gather(*(nanny.finished() for nanny in nannies))


def main() -> None:
    """Carries out the command line."""
    parser = argparse.ArgumentParser(
        "python -m anyq.dask", description=__doc__, argument_default=argparse.SUPPRESS
    )
    add = parser.add_argument
    add("scheduler", help="its address, such as tcp://head:8786")
    add("--device", action="append", help="a filter string; repeat it for more workers")
    add("--partition", type=_partition, help="split each device: 4, or 2,6, or numa")
    add("--host", help="the address to listen on; by default the one that reaches the scheduler")
    add("--nthreads", type=int, help="tasks that a worker runs at once; by default 1")
    add("--memory-limit", help="for each worker, such as 16GiB; by default an equal share")
    options = vars(parser.parse_args())
    scheduler = options.pop("scheduler")
    try:
        workers = worker_options(
            options.pop("device", None), options.pop("partition", None), options
        )
    except (anyq.SyclDeviceCreationError, anyq.SyclSubDeviceCreationError, ValueError) as error:
        parser.error(str(error))
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(_serve(scheduler, workers))


if __name__ == "__main__":
    main()
