/* Lists every device. */
#include <dpctl_sycl_interface.h>
#include <stdio.h>

int main(void) {
    DPCTLDeviceVectorRef devices = DPCTLDeviceMgr_GetDevices(DPCTL_ALL_BACKENDS | DPCTL_ALL);
    if (!devices) {
        fprintf(stderr, "%s\n", anyq_last_error());
        return 1;
    }
    for (size_t index = 0; index < DPCTLDeviceVector_Size(devices); index++) {
        DPCTLSyclDeviceRef device = DPCTLDeviceVector_GetAt(devices, index);
        printf("Device %zu\n", index);
        DPCTLDeviceMgr_PrintDeviceInfo(device);
        DPCTLDevice_Delete(device);
    }
    DPCTLDeviceVector_Delete(devices);
    return 0;
}
