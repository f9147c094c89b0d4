"""dpctl's view of the cached queues. In anyq the cache is one for the whole process."""

from contextvars import ContextVar

from anyq import SyclContext, SyclDevice, SyclQueue, get_device_cached_queue

__all__ = ["get_device_cached_queue"]


class _DeviceDefaultQueueCache:
    def get_or_create(
        self, key: str | SyclDevice | tuple[SyclContext, SyclDevice]
    ) -> tuple[SyclQueue, bool]:
        """The cached queue, and whether this object has changed. It holds nothing, so never."""
        return get_device_cached_queue(key), False


_CACHE = _DeviceDefaultQueueCache()
_global_device_queue_cache = ContextVar("global_device_queue_cache", default=_CACHE)
