/* Kernels, with every type of argument. This runs on dpctl's library too. */
#include <dpctl_sycl_interface.h>
#include <syclinterface/dpctl_sycl_extension_interface.h>

#include "check.h"

static const char *SOURCE =
    "typedef struct { int a; float b; } Pair;\n"
    "kernel void numbers(global long *out, char a, uchar b, short c, ushort d, int e, uint f,\n"
    "                    long g, ulong h, float i, WIDEST j, Pair pair) {\n"
    "    long all[] = {a, b, c, d, e, f, g, h, i, j, pair.a, pair.b};\n"
    "    size_t at = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
    "    out[at] = all[at] * get_global_size(0);\n"
    "}\n"
    "kernel void mirror(global long *out, local int *first, local int *second) {\n"
    "    size_t id = get_local_id(0);\n"
    "    first[id] = get_global_id(0) * SCALE;\n"
    "    second[id] = 1;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    out[get_global_id(0)] = first[3 - id] + second[3 - id];\n"
    "}\n";

static void numbers(DPCTLSyclKernelRef kernel, DPCTLSyclQueueRef queue, DPCTLSyclUSMRef out,
                    bool has_doubles) {
    struct {
        int32_t a;
        float b;
    } pair = {11, 12};
    DPCTLSyclRawKernelArgRef raw = DPCTLRawKernelArg_Create(&pair, sizeof pair);
    void *args[] = {out,
                    &(int8_t){-1},
                    &(uint8_t){200},
                    &(int16_t){-3},
                    &(uint16_t){60000},
                    &(int32_t){-5},
                    &(uint32_t){4000000000u},
                    &(int64_t){-7},
                    &(uint64_t){8},
                    &(float){9},
                    &(double){10},
                    raw};
    DPCTLKernelArgType types[] = {DPCTL_VOID_PTR,  DPCTL_INT8_T,    DPCTL_UINT8_T,
                                  DPCTL_INT16_T,   DPCTL_UINT16_T,  DPCTL_INT32_T,
                                  DPCTL_UINT32_T,  DPCTL_INT64_T,   DPCTL_UINT64_T,
                                  DPCTL_FLOAT32_T, DPCTL_FLOAT64_T, DPCTL_RAW_KERNEL_ARG};
    float narrow = 10;
    if (!has_doubles) {
        args[10] = &narrow;
        types[10] = DPCTL_FLOAT32_T;
    }
    int64_t got[12], expected[] = {-1, 200, -3, 60000, -5, 4000000000, -7, 8, 9, 10, 11, 12};
    size_t range[3] = {3, 4};
    CHECK(DPCTLRawKernelArg_Available() && DPCTLKernel_GetNumArgs(kernel) == 12);
    finish(DPCTLQueue_SubmitRange(kernel, queue, args, types, 12, range, 2, NULL, 0));
    finish(DPCTLQueue_Memcpy(queue, got, out, sizeof got));
    for (int index = 0; index < 12; index++)
        CHECK(got[index] == 4 * expected[index]);
    CHECK(!DPCTLQueue_SubmitRange(kernel, queue, args, types, 12, range, 4, NULL, 0));
    types[1] = DPCTL_UNSUPPORTED_KERNEL_ARG;
    CHECK(!DPCTLQueue_SubmitRange(kernel, queue, args, types, 12, range, 2, NULL, 0));
    DPCTLRawKernelArg_Delete(raw);
}

static void mirror(DPCTLSyclKernelRef kernel, DPCTLSyclQueueRef queue, DPCTLSyclUSMRef out) {
    MDLocalAccessor accessor = {2, DPCTL_INT32_T, 2, 2, 1};
    DPCTLSyclWorkGroupMemoryRef memory = DPCTLWorkGroupMemory_Create(16);
    void *args[] = {out, &accessor, memory};
    DPCTLKernelArgType types[] = {DPCTL_VOID_PTR, DPCTL_LOCAL_ACCESSOR, DPCTL_WORK_GROUP_MEMORY};
    size_t range[3] = {12}, local[3] = {4};
    int64_t got[12];
    DPCTLSyclEventRef cleared = DPCTLQueue_Memset(queue, out, 0, sizeof got);
    CHECK(DPCTLWorkGroupMemory_Available());
    finish(DPCTLQueue_SubmitNDRange(kernel, queue, args, types, 3, range, local, 1, &cleared, 1));
    finish(DPCTLQueue_Memcpy(queue, got, out, sizeof got));
    for (int index = 0; index < 12; index++)
        CHECK(got[index] == (index ^ 3) * 10 + 1);
    finish(cleared);
    DPCTLWorkGroupMemory_Delete(memory);

    CHECK(DPCTLKernel_GetWorkGroupSize(kernel) >= 4);
    SHOW(DPCTLKernel_GetPreferredWorkGroupSizeMultiple(kernel));
    SHOW(DPCTLKernel_GetPrivateMemSize(kernel));
    SHOW(DPCTLKernel_GetMaxNumSubGroups(kernel));
    SHOW(DPCTLKernel_GetMaxSubGroupSize(kernel) <= DPCTLKernel_GetWorkGroupSize(kernel));
    SHOW(DPCTLKernel_GetCompileNumSubGroups(kernel));
    SHOW(DPCTLKernel_GetCompileSubGroupSize(kernel));
}

int main(int count, char **words) {
    CHECK(count == 2);
    DPCTLSyclDeviceRef device = select_device(words[1]);
    DPCTLSyclQueueRef queue = DPCTLQueue_CreateForDevice(device, NULL, 0);
    DPCTLSyclContextRef context = DPCTLQueue_GetContext(queue);
    CHECK(!DPCTLKernelBundle_CreateFromOCLSource(context, device, "kernel void f( {", ""));
    CHECK(!DPCTLKernelBundle_CreateFromSpirv(context, device, "not SPIR-V at all...", 20, NULL));
    bool has_doubles = DPCTLDevice_HasAspect(device, fp64);
    const char *options = has_doubles ? "-DSCALE=10 -DWIDEST=double" : "-DSCALE=10 -DWIDEST=float";
    DPCTLSyclKernelBundleRef built =
        DPCTLKernelBundle_CreateFromOCLSource(context, device, SOURCE, options);
    DPCTLSyclKernelBundleRef bundle = DPCTLKernelBundle_Copy(built);
    CHECK(DPCTLKernelBundle_HasKernel(bundle, "mirror") &&
          !DPCTLKernelBundle_HasKernel(bundle, "f"));
    DPCTLSyclKernelRef first = DPCTLKernelBundle_GetKernel(bundle, "numbers");
    DPCTLSyclKernelRef second = DPCTLKernelBundle_GetKernel(bundle, "mirror");
    DPCTLSyclKernelRef copy = DPCTLKernel_Copy(second);
    DPCTLKernel_Delete(second);
    DPCTLKernelBundle_Delete(built);
    DPCTLKernelBundle_Delete(bundle);

    DPCTLSyclUSMRef out = DPCTLmalloc_device(12 * sizeof(int64_t), queue);
    numbers(first, queue, out, has_doubles);
    mirror(copy, queue, out);
    DPCTLfree_with_queue(out, queue);
    DPCTLKernel_Delete(copy);
    DPCTLKernel_Delete(first);
    DPCTLContext_Delete(context);
    DPCTLQueue_Delete(queue);
    DPCTLDevice_Delete(device);
}
