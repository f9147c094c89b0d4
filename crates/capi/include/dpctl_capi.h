/* Python's devices, contexts, queues, events, memory and kernels, for C extensions.
 *
 * Call import_dpctl() first, in each translation unit that uses this header. The functions come
 * from the Python package, so an extension links to the C library only if it calls that too.
 *
 * Call them with the GIL. A Get function lends a handle for as long as the object lives. A Make
 * function copies its handle and returns a new reference. On failure each returns null or zero,
 * with an exception set. */
#pragma once

#include <Python.h>
#include <string.h>

#include "dpctl_sycl_interface.h"

/* X(the name in C, the class). The fields of the objects are private. */
#define ANYQ_CLASSES(X)                                                                            \
    X(PySyclDevice, "SyclDevice")                                                                  \
    X(PySyclContext, "SyclContext")                                                                \
    X(PySyclQueue, "SyclQueue")                                                                    \
    X(PySyclEvent, "SyclEvent")                                                                    \
    X(PySyclProgram, "SyclProgram")                                                                \
    X(PySyclKernel, "SyclKernel")                                                                  \
    X(Py_Memory, "_Memory")                                                                        \
    X(PyMemoryUSMDevice, "MemoryUSMDevice")                                                        \
    X(PyMemoryUSMShared, "MemoryUSMShared")                                                        \
    X(PyMemoryUSMHost, "MemoryUSMHost")

/* X(result, name, parameters).
 *
 * Memory_Make wraps so many bytes of USM. Its last argument is an object that keeps them alive.
 * With null or None there, the new object takes over what DPCTLmalloc_* allocated, and frees it. */
#define ANYQ_FUNCTIONS(X)                                                                          \
    X(DPCTLSyclDeviceRef, SyclDevice_GetDeviceRef, (struct PySyclDeviceObject *))                  \
    X(struct PySyclDeviceObject *, SyclDevice_Make, (DPCTLSyclDeviceRef))                          \
    X(DPCTLSyclContextRef, SyclContext_GetContextRef, (struct PySyclContextObject *))              \
    X(struct PySyclContextObject *, SyclContext_Make, (DPCTLSyclContextRef))                       \
    X(DPCTLSyclQueueRef, SyclQueue_GetQueueRef, (struct PySyclQueueObject *))                      \
    X(struct PySyclQueueObject *, SyclQueue_Make, (DPCTLSyclQueueRef))                             \
    X(DPCTLSyclEventRef, SyclEvent_GetEventRef, (struct PySyclEventObject *))                      \
    X(struct PySyclEventObject *, SyclEvent_Make, (DPCTLSyclEventRef))                             \
    X(DPCTLSyclKernelBundleRef, SyclProgram_GetKernelBundleRef, (struct PySyclProgramObject *))    \
    X(struct PySyclProgramObject *, SyclProgram_Make, (DPCTLSyclKernelBundleRef))                  \
    X(DPCTLSyclKernelRef, SyclKernel_GetKernelRef, (struct PySyclKernelObject *))                  \
    X(struct PySyclKernelObject *, SyclKernel_Make, (DPCTLSyclKernelRef, char const *))            \
    X(DPCTLSyclUSMRef, Memory_GetUsmPointer, (struct Py_MemoryObject *))                           \
    X(void *, Memory_GetOpaquePointer, (struct Py_MemoryObject *))                                 \
    X(DPCTLSyclContextRef, Memory_GetContextRef, (struct Py_MemoryObject *))                       \
    X(DPCTLSyclQueueRef, Memory_GetQueueRef, (struct Py_MemoryObject *))                           \
    X(size_t, Memory_GetNumBytes, (struct Py_MemoryObject *))                                      \
    X(PyObject *, Memory_Make, (DPCTLSyclUSMRef, size_t, DPCTLSyclQueueRef, PyObject *))

#define ANYQ_DECLARE_CLASS(name, attribute)                                                        \
    struct name##Object { PyObject_HEAD };                                                         \
    static PyTypeObject *anyq_##name;
#define ANYQ_DECLARE_FUNCTION(result, name, parameters) static result(*name) parameters;
ANYQ_CLASSES(ANYQ_DECLARE_CLASS)
ANYQ_FUNCTIONS(ANYQ_DECLARE_FUNCTION)

#define PySyclDeviceType (*anyq_PySyclDevice)
#define PySyclContextType (*anyq_PySyclContext)
#define PySyclQueueType (*anyq_PySyclQueue)
#define PySyclEventType (*anyq_PySyclEvent)
#define PySyclProgramType (*anyq_PySyclProgram)
#define PySyclKernelType (*anyq_PySyclKernel)
#define Py_MemoryType (*anyq_Py_Memory)
#define PyMemoryUSMDeviceType (*anyq_PyMemoryUSMDevice)
#define PyMemoryUSMSharedType (*anyq_PyMemoryUSMShared)
#define PyMemoryUSMHostType (*anyq_PyMemoryUSMHost)

#define ANYQ_IMPORT_CLASS(name, attribute)                                                         \
    ok = ok && (anyq_##name = (PyTypeObject *)PyObject_GetAttrString(module, attribute));
#define ANYQ_IMPORT_FUNCTION(result, name, parameters)                                             \
    ok = ok && (capsule = PyMapping_GetItemString(table, #name));                                  \
    if (ok) {                                                                                      \
        void *address = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));                 \
        memcpy(&name, &address, sizeof address);                                                   \
        Py_DECREF(capsule);                                                                        \
    }

/* Imports the package and makes the names above usable. Returns 0, or -1 with an exception set. */
static inline int import_dpctl(void)
{
    PyObject *capsule = NULL, *module = PyImport_ImportModule("anyq._anyq");
    PyObject *table = module ? PyObject_GetAttrString(module, "__pyx_capi__") : NULL;
    int ok = table != NULL;
    ANYQ_CLASSES(ANYQ_IMPORT_CLASS)
    ANYQ_FUNCTIONS(ANYQ_IMPORT_FUNCTION)
    Py_XDECREF(table);
    Py_XDECREF(module);
    return ok ? 0 : -1;
}
