/* Runs an OpenCL C kernel on the default device, whatever its back end. */
#include <dpctl_sycl_interface.h>
#include <stdio.h>
#include <stdlib.h>

static const char *SOURCE = "kernel void saxpy(float a, global const float *x, global float *y) {\n"
                            "    size_t i = get_global_id(0);\n"
                            "    y[i] += a * x[i];\n"
                            "}\n";

static void check(void) {
    if (anyq_last_error()) {
        fprintf(stderr, "%s\n", anyq_last_error());
        exit(1);
    }
}

int main(void) {
    DPCTLSyclQueueRef queue = DPCTLQueueMgr_GetCurrentQueue();
    check();
    DPCTLSyclContextRef context = DPCTLQueue_GetContext(queue);
    DPCTLSyclDeviceRef device = DPCTLQueue_GetDevice(queue);
    DPCTLSyclKernelBundleRef bundle =
        DPCTLKernelBundle_CreateFromOCLSource(context, device, SOURCE, NULL);
    check();
    DPCTLSyclKernelRef kernel = DPCTLKernelBundle_GetKernel(bundle, "saxpy");

    float a = 10, values[] = {1, 2, 3, 4};
    DPCTLSyclUSMRef x = DPCTLmalloc_device(sizeof values, queue);
    DPCTLSyclUSMRef y = DPCTLmalloc_device(sizeof values, queue);
    check();
    void *args[] = {&a, x, y};
    DPCTLKernelArgType types[] = {DPCTL_FLOAT32_T, DPCTL_VOID_PTR, DPCTL_VOID_PTR};
    size_t range[] = {4};

    /* A queue keeps the order of its work, so the events are not needed. */
    DPCTLEvent_Delete(DPCTLQueue_Memcpy(queue, x, values, sizeof values));
    DPCTLEvent_Delete(DPCTLQueue_Memcpy(queue, y, x, sizeof values));
    DPCTLEvent_Delete(DPCTLQueue_SubmitRange(kernel, queue, args, types, 3, range, 1, NULL, 0));
    DPCTLEvent_Delete(DPCTLQueue_Memcpy(queue, values, y, sizeof values));
    DPCTLQueue_Wait(queue);
    check();
    printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);

    DPCTLfree_with_queue(x, queue);
    DPCTLfree_with_queue(y, queue);
    DPCTLKernel_Delete(kernel);
    DPCTLKernelBundle_Delete(bundle);
    DPCTLDevice_Delete(device);
    DPCTLContext_Delete(context);
    DPCTLQueue_Delete(queue);
    return 0;
}
