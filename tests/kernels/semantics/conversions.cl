// convert_, as_, and the storage of half.

TEST {
    float4 v = (float4)(-2.5f, -0.5f, 1.5f, 2.5f) + zero;
    SAME(convert_int4(v), (int4)(-2, 0, 1, 2));
    SAME(convert_int4_rte(v), (int4)(-2, 0, 2, 2));
    SAME(convert_long4_rtp(v), (long4)(-2, 0, 2, 3));
    SAME(convert_char4_rtn(v), (char4)(-3, -1, 1, 2));
    float4 wild = (float4)(NAN, -1e30f, 1e30f, 254.5f) + zero;
    SAME(convert_uchar4_sat(wild), (uchar4)(0, 0, 255, 254));
    SAME(convert_uchar4_sat_rtp(wild), (uchar4)(0, 0, 255, 255));
    SAME(convert_short4_sat(wild), (short4)(0, SHRT_MIN, SHRT_MAX, 254));
    SAME(convert_int4_sat(wild), (int4)(0, INT_MIN, INT_MAX, 254));
    TRANSLATED(SAME(convert_uint4_sat(wild), (uint4)(0, 0, UINT_MAX, 254)));
    SAME(convert_long4_sat_rte(wild), (long4)(0, LONG_MIN, LONG_MAX, 254));
    CHECK(convert_int_sat(0x1p31f + zero) == INT_MAX);
    DOUBLES(CHECK(convert_ulong_sat(0x1p64 + zero) == ULONG_MAX));

    int2 ints = (int2)(-300, 300 + zero);
    SAME(convert_uchar2(ints), (uchar2)(212, 44));
    SAME(convert_char2_sat(ints), (char2)(-128, 127));
    SAME(convert_ulong2_sat(ints), (ulong2)(0, 300));
    CHECK(convert_long_sat(ULONG_MAX - zero) == LONG_MAX && convert_int_sat(UINT_MAX - zero) == INT_MAX);

    int2 odd = (int2)(0x1000001, -0x1000003) + zero;
    SAME(convert_float2(odd), (float2)(0x1000000, -0x1000004));
    SAME(convert_float2_rtz(odd), (float2)(0x1000000, -0x1000002));
    SAME(convert_float2_rtp(odd), (float2)(0x1000002, -0x1000002));
    SAME(convert_float2_rtn(odd), (float2)(0x1000000, -0x1000004));
    CHECK(convert_float_rtz(ULONG_MAX - zero) == 0x1.fffffep63f && convert_float_rtp(INT_MAX - zero) == 0x1p31f);
    DOUBLES(CHECK(convert_double_rtn(LONG_MAX - zero) == 0x1.fffffffffffffp62));
    CHECK(convert_float_rtp(zero) == 0);
    DOUBLES(CHECK(convert_float_rtz(1e300 + zero) == FLT_MAX && convert_float_rtn(-1e300 + zero) == -INFINITY));
    DOUBLES(CHECK(convert_float_rtp(1 + 1e-10 + zero) == 1 + FLT_EPSILON && isnan(convert_float_rtz((double)wild.x))));

    CHECK(as_int(1.0f + zero) == 0x3f800000 && as_float(0x40000000 + zero) == 2);
    SAME(as_uchar4(0x04030201 + zero), (uchar4)(1, 2, 3, 4));
    DOUBLES(SAME(as_uint2(1.0 + zero), (uint2)(0, 0x3ff00000)));
    SAME(as_float3(v), v.xyz);

    ushort storage[8] __attribute__((aligned(16))) = {0x3c00, 0xc000, 0x7c00, 1, 0x3800, 0x4200, 0x4400};
    half *halves = (half *)storage;
    CHECK(vload_half(3 + zero, halves) == 0x1p-24f && sizeof *halves == 2);
    SAME(vload_half3(zero, halves), (float3)(1, -2, INFINITY));
    SAME(vload_half3(1, halves), (float3)(0x1p-24f, 0.5f, 3));
    SAME(vloada_half3(1, halves), (float3)(0.5f, 3, 4));
    float4 between = (float4)(1.0007f, -1.0003f, 1e6f, -1e-10f) + zero;
    vstore_half4(between, 0, halves);
    SAME(vload4(0, storage), (ushort4)(0x3c01, 0xbc00, 0x7c00, 0x8000));
    vstore_half4_rtz(between, 0, halves);
    SAME(vload4(0, storage), (ushort4)(0x3c00, 0xbc00, 0x7bff, 0x8000));
    vstorea_half4_rtn(between, 1, halves);
    SAME(vload4(1, storage), (ushort4)(0x3c00, 0xbc01, 0x7bff, 0x8001));
    vstorea_half3((float3)(2), 1, halves);
    SAME(vload3(0, storage + 4), (ushort3)(0x4000));
    TRANSLATED(CHECK(storage[7] == 0x8001));
    vstore_half_rtp(1.0003f + zero, 0, halves);
    // Through float this would be a tie, and round down.
    DOUBLES(vstore_half(1 + 0x1p-11 + 0x1p-40 + zero, 1, halves));
    DOUBLES(CHECK(storage[1] == 0x3c01));
    CHECK(storage[0] == 0x3c01);
}
