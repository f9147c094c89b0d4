/* Mistakes fail with a message and change nothing. The log goes to the current folder. */
#include <dpctl_sycl_interface.h>

#include "check.h"

static void memory_mistakes(DPCTLSyclQueueRef queue, DPCTLSyclDeviceRef device) {
    char *memory = (char *)DPCTLmalloc_device(16, queue), bytes[32] = {0};
    finish(DPCTLQueue_Memset(queue, memory, 7, 16));
    DPCTLSyclContextRef other = DPCTLContext_Create(device, NULL, 0);
    FAILS(DPCTLfree_with_context((DPCTLSyclUSMRef)memory, other), "another context");
    FAILS(DPCTLfree_with_queue((DPCTLSyclUSMRef)bytes, queue), "not the start of live memory");
    FAILS(DPCTLfree_with_queue((DPCTLSyclUSMRef)(memory + 1), queue), "not the start");
    FAILS(DPCTLfree_with_queue((DPCTLSyclUSMRef)memory, NULL), "`queue` is null");
    FAILS(CHECK(!DPCTLQueue_Memcpy(queue, memory, bytes, 17)), "only 16");
    FAILS(CHECK(!DPCTLQueue_Memcpy(queue, memory, NULL, 1)), "`from` is null");
    FAILS(CHECK(!DPCTLQueue_Memset(queue, memory + 8, 0, 9)), "pass the end");
    FAILS(CHECK(!DPCTLQueue_Memset(queue, bytes, 0, 1)), "not in USM");
    FAILS(CHECK(!DPCTLQueue_Fill64(queue, memory, 0, SIZE_MAX / 4)), "do not fit");
    FAILS(CHECK(!DPCTLQueue_SubmitBarrierForEvents(queue, NULL, 1)), "`after` is null");
    FAILS(CHECK(!DPCTLmalloc_device((size_t)1 << 50, queue)), "1125899906842624");

    DPCTLSyclEventRef copied = DPCTLQueue_Memcpy(queue, bytes, memory, 16);
    FAILS(CHECK(!DPCTLEvent_GetProfilingInfoEnd(copied)), "profiling");
    finish(copied);
    CHECK(bytes[0] == 7 && bytes[15] == 7);
    DPCTLfree_with_queue((DPCTLSyclUSMRef)memory, queue);
    DPCTLfree_with_queue(NULL, queue);
    CHECK(!anyq_last_error());
    FAILS(DPCTLfree_with_queue((DPCTLSyclUSMRef)memory, queue), "not the start of live memory");
    DPCTLContext_Delete(other);
}

static void queue_stack(DPCTLSyclQueueRef queue) {
    FAILS(DPCTLQueueMgr_PopQueue(), "no queue to pop");
    CHECK(DPCTLQueueMgr_GlobalQueueIsCurrent() && !DPCTLQueueMgr_IsCurrentQueue(queue));
    DPCTLQueueMgr_PushQueue(queue);
    CHECK(DPCTLQueueMgr_GetQueueStackSize() == 1 && DPCTLQueueMgr_IsCurrentQueue(queue));
    DPCTLQueueMgr_PopQueue();
    DPCTLQueueMgr_SetGlobalQueue(queue);
    DPCTLSyclQueueRef current = DPCTLQueueMgr_GetCurrentQueue();
    CHECK(DPCTLQueueMgr_GlobalQueueIsCurrent() && DPCTLQueue_AreEq(current, queue));
    DPCTLQueue_Delete(current);
}

int main(int count, char **words) {
    CHECK(count == 2 && !anyq_last_error());
    DPCTLSyclDeviceRef device = select_device(words[1]);
    DPCTLSyclQueueRef queue = DPCTLQueue_CreateForDevice(device, NULL, 0);
    show_text(DPCTLService_GetDPCPPVersion());
    FAILS(DPCTLService_InitLogger("mistakes", "no/such/folder"), "no/such/folder");
    DPCTLService_InitLogger("mistakes", ".");
    FAILS(CHECK(!DPCTLFilterSelector_Create("cdua")), "\"cdua\" is not a back end");
    FAILS(CHECK(!DPCTLDevice_GetName(NULL)), "DPCTLDevice_GetName: `device` is null");
    DPCTLService_ShutdownLogger();
    FAILS(CHECK(!DPCTLDevice_HasAspect(device, 99)), "99 is not a usable DPCTLSyclAspectType");
    FAILS(CHECK(!DPCTLDevice_CreateSubDevicesEqually(device, SIZE_MAX)), "compute units");
    FAILS(CHECK(!DPCTLDevice_CanAccessPeer(device, device, access_supported)), "two devices");
    FAILS(DPCTLDevice_EnablePeerAccess(device, device), "two devices");
    FAILS(DPCTLDevice_DisablePeerAccess(device, device), "two devices");
    memory_mistakes(queue, device);
    queue_stack(queue);
    DPCTLQueue_Delete(queue);
    DPCTLDevice_Delete(device);
}
