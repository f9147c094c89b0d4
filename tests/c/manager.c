/* The queue manager of dpctl's first releases, on the first CPU. */
#include <dppl_sycl_interface.h>

#include "check.h"

static bool is(const char *kind, DPPLSyclUSMRef memory, DPPLSyclContextRef context) {
    return strcmp(DPPLUSM_GetPointerType(memory, context), kind) == 0;
}

static void describe(DPPLSyclDeviceRef device) {
    CHECK(DPPLDevice_IsCPU(device) && !DPPLDevice_IsGPU(device) &&
          !DPPLDevice_IsAccelerator(device));
    CHECK(DPPLDevice_IsHost(device) && DPPLDevice_IsHostUnifiedMemory(device));
    const char *texts[] = {DPPLDevice_GetName(device), DPPLDevice_GetVendorName(device),
                           DPPLDevice_GetDriverInfo(device)};
    for (int index = 0; index < 3; index++) {
        CHECK(*texts[index]);
        DPPLCString_Delete(texts[index]);
    }
    DPPLDevice_DumpInfo(device);
    DPPLPlatform_DumpInfo();
}

int main(void) {
    size_t cpus = DPPLQueueMgr_GetNumCPUQueues(), gpus = DPPLQueueMgr_GetNumGPUQueues();
    CHECK(cpus > 0 && DPPLPlatform_GetNumPlatforms() > 0);
    FAILS(CHECK(!DPPLQueueMgr_PushQueue(DPPL_CPU, cpus)), "no device matches");
    FAILS(DPPLQueueMgr_SetAsDefaultQueue(DPPL_GPU, gpus), "no device matches");
    FAILS(CHECK(!DPPLQueueMgr_GetQueue(2, 0)), "2 is not a usable");
    FAILS(DPPLQueueMgr_PopQueue(), "no queue to pop");
    CHECK(DPPLQueueMgr_GetNumActivatedQueues() == 0);

    DPPLQueueMgr_SetAsDefaultQueue(DPPL_CPU, 0);
    DPPLSyclQueueRef pushed = DPPLQueueMgr_PushQueue(DPPL_CPU, 0);
    CHECK(DPPLQueueMgr_GetNumActivatedQueues() == 1);
    DPPLQueueMgr_PopQueue();
    DPPLSyclQueueRef current = DPPLQueueMgr_GetCurrentQueue();
    DPPLSyclQueueRef first = DPPLQueueMgr_GetQueue(DPPL_CPU, 0);
    DPPLSyclDeviceRef device = DPPLQueue_GetDevice(current);
    DPPLSyclContextRef context = DPPLQueue_GetContext(first);
    describe(device);

    DPPLSyclUSMRef shared = DPPLmalloc_shared(8, pushed), pinned = DPPLmalloc_host(8, current);
    DPPLSyclUSMRef own = DPPLmalloc_device(8, first);
    CHECK(is("shared", shared, context) && is("host", pinned, context) &&
          is("device", own, context));
    DPPLfree_with_queue(shared, pushed);
    DPPLfree_with_queue(pinned, pushed);
    DPPLfree_with_context(own, context);
    CHECK(is("unknown", own, context) && !anyq_last_error() && is("unknown", own, NULL));
    DPPLContext_Delete(context);
    DPPLDevice_Delete(device);
    DPPLQueue_Delete(first);
    DPPLQueue_Delete(current);
    DPPLQueue_Delete(pushed);
}
