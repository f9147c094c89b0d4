/* Fills that wait for events, which dpctl added after 0.22.1. */
#include <dpctl_sycl_interface.h>

#include "check.h"

int main(int count, char **words) {
    CHECK(count == 2);
    DPCTLSyclDeviceRef device = select_device(words[1]);
    DPCTLSyclQueueRef queue = DPCTLQueue_CreateForDevice(device, NULL, DPCTL_DEFAULT_PROPERTY);
    uint64_t wide[] = {0x0102030405060708, 0x1112131415161718}, got[12] = {0};
    DPCTLSyclUSMRef memory = DPCTLmalloc_device(sizeof got, queue);

    /* Each covers less than the one before, so that all of them show. */
    DPCTLSyclEventRef first = DPCTLQueue_MemsetWithEvents(queue, memory, 6, 96, NULL, 0);
    finish(DPCTLQueue_Fill128WithEvents(queue, memory, wide, 5, &first, 1));
    finish(DPCTLQueue_Fill64WithEvents(queue, memory, 4, 4, &first, 1));
    finish(DPCTLQueue_Fill32WithEvents(queue, memory, 3, 6, &first, 1));
    finish(DPCTLQueue_Fill16WithEvents(queue, memory, 2, 8, &first, 1));
    finish(DPCTLQueue_Fill8WithEvents(queue, memory, 1, 8, &first, 1));
    finish(DPCTLQueue_Memcpy(queue, got, memory, sizeof got));
    CHECK(got[0] == 0x0101010101010101 && got[1] == 0x0002000200020002);
    CHECK(got[2] == 0x0000000300000003 && got[3] == 4);
    CHECK(got[9] == wide[1] && got[10] == 0x0606060606060606);

    DPCTLEvent_Delete(first);
    DPCTLfree_with_queue(memory, queue);
    DPCTLQueue_Delete(queue);
    DPCTLDevice_Delete(device);
}
