/* Platforms, devices and contexts. This runs on dpctl's library too. */
#include <dpctl_sycl_interface.h>

#include "check.h"

static void properties(DPCTLSyclDeviceRef device) {
    show_text(DPCTLDevice_GetName(device));
    show_text(DPCTLDevice_GetVendor(device));
    show_text(DPCTLDevice_GetDriverVersion(device));
    show_text(DPCTLDeviceMgr_GetDeviceInfoStr(device));
    fflush(stdout);
    DPCTLDeviceMgr_PrintDeviceInfo(device);
    SHOW(DPCTLDevice_IsAccelerator(device));
    SHOW(DPCTLDevice_IsCPU(device));
    SHOW(DPCTLDevice_IsGPU(device));
    SHOW(DPCTLDevice_GetBackend(device));
    SHOW(DPCTLDevice_GetDeviceType(device));
    SHOW(DPCTLDevice_GetMaxClockFrequency(device));
    SHOW(DPCTLDevice_GetLocalMemSize(device));
    SHOW(DPCTLDevice_GetGlobalMemCacheType(device));
    SHOW(DPCTLDevice_GetGlobalMemCacheSize(device));
    SHOW(DPCTLDevice_GetGlobalMemCacheLineSize(device));
    SHOW(DPCTLDevice_GetProfilingTimerResolution(device));
    SHOW(DPCTLDevice_GetMaxWorkItemDims(device));
    SHOW(DPCTLDevice_GetMaxNumSubGroups(device));
    SHOW(DPCTLDevice_GetSubGroupIndependentForwardProgress(device));
    SHOW(DPCTLDevice_GetPartitionMaxSubDevices(device));
    SHOW(DPCTLDevice_GetMaxReadImageArgs(device));
    SHOW(DPCTLDevice_GetMaxWriteImageArgs(device));
    SHOW(DPCTLDevice_GetImage2dMaxWidth(device));
    SHOW(DPCTLDevice_GetImage2dMaxHeight(device));
    SHOW(DPCTLDevice_GetImage3dMaxWidth(device));
    SHOW(DPCTLDevice_GetImage3dMaxHeight(device));
    SHOW(DPCTLDevice_GetImage3dMaxDepth(device));
    SHOW(DPCTLDevice_GetPreferredVectorWidthChar(device));
    SHOW(DPCTLDevice_GetPreferredVectorWidthShort(device));
    SHOW(DPCTLDevice_GetPreferredVectorWidthInt(device));
    SHOW(DPCTLDevice_GetPreferredVectorWidthLong(device));
    SHOW(DPCTLDevice_GetPreferredVectorWidthFloat(device));
    SHOW(DPCTLDevice_GetPreferredVectorWidthDouble(device));
    SHOW(DPCTLDevice_GetPreferredVectorWidthHalf(device));
    SHOW(DPCTLDevice_GetNativeVectorWidthChar(device));
    SHOW(DPCTLDevice_GetNativeVectorWidthShort(device));
    SHOW(DPCTLDevice_GetNativeVectorWidthInt(device));
    SHOW(DPCTLDevice_GetNativeVectorWidthLong(device));
    SHOW(DPCTLDevice_GetNativeVectorWidthFloat(device));
    SHOW(DPCTLDevice_GetNativeVectorWidthDouble(device));
    SHOW(DPCTLDevice_GetNativeVectorWidthHalf(device));
    for (int aspect = cpu; aspect <= usm_shared_allocations; aspect++) {
        if (aspect != image) /* SYCL's aspect is for its own images, which anyq does not have. */
            printf("aspect %d = %d\n", aspect, DPCTLDevice_HasAspect(device, aspect));
    }
    CHECK(!DPCTLDevice_HasAspect(device, host));
    CHECK(DPCTLDevice_GetMaxComputeUnits(device) > 0);
    CHECK(DPCTLDevice_GetGlobalMemSize(device) >= DPCTLDevice_GetMaxMemAllocSize(device));

    size_t count = 99, *sizes = DPCTLDevice_GetSubGroupSizes(device, &count);
    while (count--)
        SHOW(sizes[count]);
    DPCTLSize_t_Array_Delete(sizes);
    size_t *one = DPCTLDevice_GetMaxWorkItemSizes1d(device);
    size_t *two = DPCTLDevice_GetMaxWorkItemSizes2d(device);
    size_t *three = DPCTLDevice_GetMaxWorkItemSizes3d(device);
    CHECK(one[0] == two[1] && two[0] == three[1] && two[1] == three[2]);
    CHECK(three[0] > 0 && one[0] <= DPCTLDevice_GetMaxWorkGroupSize(device));
    DPCTLSize_t_Array_Delete(one);
    DPCTLSize_t_Array_Delete(two);
    DPCTLSize_t_Array_Delete(three);
}

/* The length of a list, which is then freed. */
static size_t count_devices(DPCTLDeviceVectorRef devices) {
    CHECK(devices);
    size_t count = DPCTLDeviceVector_Size(devices);
    DPCTLDeviceVector_Delete(devices);
    return count;
}

static void selection(DPCTLSyclDeviceRef device) {
    DPCTLSyclDeviceSelectorRef selectors[] = {DPCTLDefaultSelector_Create(),
                                              DPCTLCPUSelector_Create(), DPCTLGPUSelector_Create(),
                                              DPCTLAcceleratorSelector_Create()};
    bool matches[] = {true, DPCTLDevice_IsCPU(device), DPCTLDevice_IsGPU(device), false};
    for (int index = 0; index < 4; index++) {
        CHECK((DPCTLDeviceSelector_Score(selectors[index], device) >= 0) == matches[index]);
        DPCTLDeviceSelector_Delete(selectors[index]);
    }
    CHECK(!DPCTLFilterSelector_Create("abc"));

    int bits = DPCTLDevice_GetBackend(device) | DPCTLDevice_GetDeviceType(device);
    DPCTLDeviceVectorRef devices = DPCTLDeviceMgr_GetDevices(bits);
    int position = DPCTLDeviceMgr_GetPositionInDevices(device, bits);
    DPCTLSyclDeviceRef found = DPCTLDeviceVector_GetAt(devices, position);
    CHECK(DPCTLDevice_AreEq(found, device) && DPCTLDevice_Hash(found) == DPCTLDevice_Hash(device));
    CHECK(position == DPCTLDeviceMgr_GetRelativeId(device));
    CHECK(!DPCTLDeviceVector_GetAt(devices, 99));
    CHECK(count_devices(devices) == DPCTLDeviceMgr_GetNumDevices(bits));
    DPCTLDevice_Delete(found);
    SHOW(DPCTLDeviceMgr_GetNumDevices(0));
    SHOW(DPCTLDeviceMgr_GetNumDevices(DPCTL_CPU));
    SHOW(DPCTLDeviceMgr_GetNumDevices(DPCTL_OPENCL));
    SHOW(DPCTLDeviceMgr_GetNumDevices(DPCTL_ALL_BACKENDS | DPCTL_GPU));
    SHOW(DPCTLDeviceMgr_GetPositionInDevices(device, DPCTL_CUSTOM));
    SHOW(count_devices(DPCTLDeviceMgr_GetCompositeDevices()));
}

static void platforms(DPCTLSyclDeviceRef device) {
    DPCTLSyclPlatformRef own = DPCTLDevice_GetPlatform(device), copy = DPCTLPlatform_Copy(own);
    CHECK(DPCTLPlatform_AreEq(own, copy) && DPCTLPlatform_Hash(own) == DPCTLPlatform_Hash(copy));
    CHECK(DPCTLPlatform_GetBackend(own) == DPCTLDevice_GetBackend(device));
    show_text(DPCTLPlatform_GetName(own));
    show_text(DPCTLPlatform_GetVendor(own));
    show_text(DPCTLPlatform_GetVersion(own));
    for (size_t verbosity = 0; verbosity < 3; verbosity++)
        show_text(DPCTLPlatformMgr_GetInfo(own, verbosity));
    fflush(stdout);
    DPCTLPlatformMgr_PrintInfo(own, 0);
    SHOW(count_devices(DPCTLPlatform_GetDevices(own, DPCTL_ALL)));
    SHOW(count_devices(DPCTLPlatform_GetDevices(own, DPCTL_AUTOMATIC)));
    SHOW(count_devices(DPCTLPlatform_GetDevices(own, DPCTL_CUSTOM)));
    SHOW(count_devices(DPCTLPlatform_GetCompositeDevices(own)));

    DPCTLSyclDeviceSelectorRef selector = DPCTLDefaultSelector_Create();
    DPCTLSyclDeviceRef best = DPCTLDevice_Create();
    DPCTLSyclPlatformRef same[] = {DPCTLPlatform_Create(), DPCTLDevice_GetPlatform(best),
                                   DPCTLPlatform_CreateFromSelector(selector)};
    CHECK(DPCTLPlatform_AreEq(same[0], same[1]) && DPCTLPlatform_AreEq(same[0], same[2]));
    DPCTLPlatformVectorRef lists[] = {DPCTLPlatformVector_Create(), DPCTLPlatform_GetPlatforms(),
                                      DPCTLPlatformVector_CreateFromArray(3, same)};
    DPCTLSyclPlatformRef last = DPCTLPlatformVector_GetAt(lists[2], 2);
    CHECK(DPCTLPlatform_AreEq(last, same[2]));
    for (int index = 0; index < 3; index++) {
        SHOW(DPCTLPlatformVector_Size(lists[index]));
        DPCTLPlatformVector_Clear(lists[index]);
        CHECK(DPCTLPlatformVector_Size(lists[index]) == 0);
        DPCTLPlatformVector_Delete(lists[index]);
        DPCTLPlatform_Delete(same[index]);
    }

    DPCTLSyclContextRef context = DPCTLPlatform_GetDefaultContext(own);
    DPCTLSyclContextRef cached = DPCTLDeviceMgr_GetCachedContext(device);
    CHECK(DPCTLContext_AreEq(context, cached));
    DPCTLContext_Delete(cached);
    DPCTLContext_Delete(context);
    DPCTLDevice_Delete(best);
    DPCTLDeviceSelector_Delete(selector);
    DPCTLPlatform_Delete(last);
    DPCTLPlatform_Delete(copy);
    DPCTLPlatform_Delete(own);
}

static void contexts(DPCTLSyclDeviceRef device) {
    DPCTLDeviceVectorRef devices = DPCTLDeviceVector_CreateFromArray(1, &device);
    DPCTLSyclContextRef first = DPCTLContext_Create(device, NULL, 0);
    DPCTLSyclContextRef second = DPCTLContext_CreateFromDevices(devices, NULL, 0);
    DPCTLSyclContextRef copy = DPCTLContext_Copy(first);
    CHECK(second && !DPCTLContext_AreEq(first, second) && DPCTLContext_AreEq(first, copy));
    CHECK(DPCTLContext_Hash(first) == DPCTLContext_Hash(copy));
    CHECK(DPCTLContext_GetBackend(first) == DPCTLDevice_GetBackend(device));
    CHECK(DPCTLContext_DeviceCount(second) == 1);
    CHECK(count_devices(DPCTLContext_GetDevices(second)) == 1);
    DPCTLDeviceVector_Clear(devices);
    CHECK(count_devices(devices) == 0 && count_devices(DPCTLDeviceVector_Create()) == 0);
    DPCTLContext_Delete(copy);
    DPCTLContext_Delete(second);
    DPCTLContext_Delete(first);
}

static void parts(DPCTLSyclDeviceRef device) {
    CHECK(!DPCTLDevice_GetParentDevice(device) && !DPCTLDevice_GetCompositeDevice(device));
    CHECK(count_devices(DPCTLDevice_GetComponentDevices(device)) == 0);
    CHECK(!DPCTLDevice_CreateSubDevicesEqually(device, 0));
    CHECK(!DPCTLDevice_CreateSubDevicesByAffinity(device, not_applicable));
    if (DPCTLDevice_GetPartitionMaxSubDevices(device) < 2)
        return;
    SHOW(count_devices(DPCTLDevice_CreateSubDevicesEqually(device, 1)));
    size_t counts[] = {1, 1};
    DPCTLDeviceVectorRef parts = DPCTLDevice_CreateSubDevicesByCounts(device, counts, 2);
    DPCTLSyclDeviceRef part = DPCTLDeviceVector_GetAt(parts, 1);
    DPCTLSyclDeviceRef parent = DPCTLDevice_GetParentDevice(part);
    CHECK(count_devices(parts) == 2 && DPCTLDevice_GetMaxComputeUnits(part) == 1);
    CHECK(DPCTLDevice_AreEq(parent, device) && !DPCTLDevice_AreEq(part, device));
    DPCTLDevice_Delete(parent);
    DPCTLDevice_Delete(part);
}

int main(int count, char **words) {
    CHECK(count == 2);
    DPCTLSyclDeviceRef first = select_device(words[1]), device = DPCTLDevice_Copy(first);
    DPCTLDevice_Delete(first);
    properties(device);
    selection(device);
    platforms(device);
    contexts(device);
    parts(device);
    DPCTLDevice_Delete(device);
}
