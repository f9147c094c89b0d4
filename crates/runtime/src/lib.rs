//! Platforms, devices, queues, memory and kernels of anyq.
