/* Queues, memory and events. This runs on dpctl's library too. */
#include <dpctl_sycl_interface.h>

#include "check.h"

static void allocations(DPCTLSyclQueueRef queue, DPCTLSyclDeviceRef device) {
    DPCTLSyclContextRef context = DPCTLQueue_GetContext(queue);
    DPCTLSyclUSMRef all[] = {
        DPCTLmalloc_device(64, queue), DPCTLaligned_alloc_device(128, 128, queue),
        DPCTLmalloc_shared(64, queue), DPCTLaligned_alloc_shared(128, 128, queue),
        DPCTLmalloc_host(64, queue),   DPCTLaligned_alloc_host(128, 128, queue)};
    for (int index = 0; index < 6; index++) {
        DPCTLSyclUSMType kind = DPCTL_USM_DEVICE + index / 2;
        if (!DPCTLDevice_HasAspect(
                device, (DPCTLSyclAspectType[]){usm_device_allocations, usm_shared_allocations,
                                                usm_host_allocations}[index / 2])) {
            CHECK(!all[index]);
            continue;
        }
        DPCTLSyclUSMRef inside = (DPCTLSyclUSMRef)((char *)all[index] + 63);
        CHECK(DPCTLUSM_GetPointerType(inside, context) == kind);
        DPCTLSyclDeviceRef owner = DPCTLUSM_GetPointerDevice(all[index], context);
        CHECK(DPCTLDevice_AreEq(owner, device));
        DPCTLDevice_Delete(owner);
        if (kind == DPCTL_USM_SHARED) {
            finish(DPCTLQueue_Prefetch(queue, all[index], 64));
            finish(DPCTLQueue_MemAdvise(queue, all[index], 64, 0));
        }
        if (index % 2) {
            CHECK((uintptr_t)all[index] % 128 == 0);
            DPCTLfree_with_context(all[index], context);
        } else {
            DPCTLfree_with_queue(all[index], queue);
        }
    }
    CHECK(DPCTLUSM_GetPointerType((DPCTLSyclUSMRef)all, context) == DPCTL_USM_UNKNOWN);
    CHECK(!DPCTLmalloc_device(0, queue) && !DPCTLaligned_alloc_device(3, 8, queue));
    DPCTLContext_Delete(context);
}

/* Each fill covers less than the one before, so that all of them show. */
static void fills(DPCTLSyclQueueRef queue) {
    uint64_t wide[] = {0x0102030405060708, 0x1112131415161718}, got[12] = {0};
    DPCTLSyclUSMRef memory = DPCTLmalloc_device(sizeof got, queue);
    finish(DPCTLQueue_Memset(queue, memory, 0xee, 96));
    finish(DPCTLQueue_Fill128(queue, memory, wide, 5));
    finish(DPCTLQueue_Fill64(queue, memory, 0x2122232425262728, 8));
    finish(DPCTLQueue_Fill32(queue, memory, 0x31323334, 12));
    finish(DPCTLQueue_Fill16(queue, memory, 0x4142, 16));
    DPCTLSyclEventRef filled = DPCTLQueue_Fill8(queue, memory, 0x51, 16);
    finish(DPCTLQueue_MemcpyWithEvents(queue, got, memory, sizeof got, &filled, 1));
    CHECK(got[1] == 0x5151515151515151 && got[3] == 0x4142414241424142);
    CHECK(got[5] == 0x3132333431323334 && got[7] == 0x2122232425262728);
    CHECK(got[8] == wide[0] && got[9] == wide[1] && got[10] == 0xeeeeeeeeeeeeeeee);

    finish(DPCTLQueue_Memcpy(queue, (char *)memory + 8, wide, 8));
    finish(DPCTLQueue_Memcpy(queue, got, memory, 24));
    CHECK(got[0] == 0x5151515151515151 && got[1] == wide[0] && got[2] == 0x4142414241424142);
    DPCTLEvent_Delete(filled);
    DPCTLfree_with_queue(memory, queue);
}

static void events(DPCTLSyclQueueRef queue) {
    DPCTLSyclUSMRef memory = DPCTLmalloc_device(1 << 20, queue);
    DPCTLSyclEventRef events[] = {DPCTLQueue_Memset(queue, memory, 1, 1 << 20),
                                  DPCTLEvent_Create()};
    DPCTLSyclEventRef barrier = DPCTLQueue_SubmitBarrierForEvents(queue, events, 1);
    DPCTLEventVectorRef lists[] = {DPCTLEventVector_Create(), DPCTLEvent_GetWaitList(barrier),
                                   DPCTLEventVector_CreateFromArray(2, events)};
    CHECK(DPCTLEventVector_Size(lists[1]) == 1);
    DPCTLEvent_Wait(barrier);
    DPCTLSyclEventRef first = DPCTLEventVector_GetAt(lists[2], 0);
    CHECK(DPCTLEvent_GetCommandExecutionStatus(first) == DPCTL_COMPLETE);
    CHECK(DPCTLEvent_GetCommandExecutionStatus(events[1]) == DPCTL_COMPLETE);
    CHECK(DPCTLEvent_GetBackend(first) == DPCTLQueue_GetBackend(queue));
    uint64_t start = DPCTLEvent_GetProfilingInfoStart(first);
    CHECK(DPCTLEvent_GetProfilingInfoSubmit(first) > 0);
    CHECK(start > 0 && start < DPCTLEvent_GetProfilingInfoEnd(first));
    CHECK(DPCTLEventVector_Size(lists[0]) == 0 && DPCTLEventVector_Size(lists[2]) == 2);
    for (int index = 0; index < 3; index++) {
        DPCTLEventVector_Clear(lists[index]);
        CHECK(DPCTLEventVector_Size(lists[index]) == 0);
        DPCTLEventVector_Delete(lists[index]);
    }
    finish(DPCTLEvent_Copy(barrier));
    finish(DPCTLQueue_SubmitBarrier(queue));
    finish(barrier);
    finish(first);
    finish(events[0]);
    finish(events[1]);
    DPCTLQueue_Wait(queue);
    DPCTLfree_with_queue(memory, queue);
}

int main(int count, char **words) {
    CHECK(count == 2);
    DPCTLSyclDeviceRef device = select_device(words[1]);
    DPCTLSyclQueueRef plain = DPCTLQueue_CreateForDevice(device, NULL, DPCTL_DEFAULT_PROPERTY);
    DPCTLSyclContextRef context = DPCTLQueue_GetContext(plain);
    DPCTLSyclQueueRef timed =
        DPCTLQueue_Create(context, device, NULL, DPCTL_ENABLE_PROFILING | DPCTL_IN_ORDER);
    DPCTLSyclQueueRef copy = DPCTLQueue_Copy(timed);
    DPCTLSyclDeviceRef its_device = DPCTLQueue_GetDevice(copy);
    CHECK(DPCTLDevice_AreEq(its_device, device));
    CHECK(DPCTLQueue_AreEq(copy, timed) && !DPCTLQueue_AreEq(plain, timed));
    CHECK(DPCTLQueue_Hash(copy) == DPCTLQueue_Hash(timed));
    CHECK(DPCTLQueue_IsInOrder(timed) && DPCTLQueue_HasEnableProfiling(timed));
    CHECK(!DPCTLQueue_IsInOrder(plain) && !DPCTLQueue_HasEnableProfiling(plain));
    allocations(plain, device);
    fills(plain);
    events(timed);
    DPCTLDevice_Delete(its_device);
    DPCTLQueue_Delete(copy);
    DPCTLQueue_Delete(timed);
    DPCTLQueue_Delete(plain);
    DPCTLContext_Delete(context);
    DPCTLDevice_Delete(device);
}
