# What `cimport dpctl` gives Cython: the classes and their handles. Declare the functions of the C
# library that you call with `cdef extern from "dpctl_sycl_interface.h"`.

cdef extern from "dpctl_sycl_interface.h":
    cdef struct DPCTLOpaqueSyclDevice
    cdef struct DPCTLOpaqueSyclContext
    cdef struct DPCTLOpaqueSyclQueue
    cdef struct DPCTLOpaqueSyclEvent
    ctypedef DPCTLOpaqueSyclDevice *DPCTLSyclDeviceRef
    ctypedef DPCTLOpaqueSyclContext *DPCTLSyclContextRef
    ctypedef DPCTLOpaqueSyclQueue *DPCTLSyclQueueRef
    ctypedef DPCTLOpaqueSyclEvent *DPCTLSyclEventRef

# The objects' fields are private, so every method is inline and goes through Python.

cdef extern class anyq.SyclDevice [check_size ignore]:
    cdef inline DPCTLSyclDeviceRef get_device_ref(self):
        return <DPCTLSyclDeviceRef><size_t>self.addressof_ref()

cdef extern class anyq.SyclContext [check_size ignore]:
    cdef inline DPCTLSyclContextRef get_context_ref(self):
        return <DPCTLSyclContextRef><size_t>self.addressof_ref()

cdef extern class anyq.SyclEvent [check_size ignore]:
    cdef inline DPCTLSyclEventRef get_event_ref(self):
        return <DPCTLSyclEventRef><size_t>self.addressof_ref()

cdef extern class anyq.SyclQueue [check_size ignore]:
    cdef inline DPCTLSyclQueueRef get_queue_ref(self):
        return <DPCTLSyclQueueRef><size_t>self.addressof_ref()

    @staticmethod
    cdef inline SyclQueue _create_from_context_and_device(SyclContext context, SyclDevice device):
        return SyclQueue(context, device)
