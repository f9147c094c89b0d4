// Vector literals, swizzles and operators.

typedef struct { int x, xy, lo; float4 v; } Mixed;

int4 counted(int *calls) { ++*calls; return (int4)(1, 2, 3, 4); }

TEST {
    float4 v = (float4)(1, 2, 3, 4 + zero), braced = {1, 2, 3, 4}, wide = 2;
    CHECK(v.x == 1 && v.y == 2 && v.s2 == 3 && v.w == 4 && braced.z == 3 && wide.w == 2);
    SAME((float4)(v.zw, 1, 2), (float4)(3, (float2)(4, 1), 2));
    SAME((float4)(5), (float4)5);
    SAME((float4)(float)5, (float4)(5, 5, 5, 5));
    SAME((int3)(zero < 1, (int2)(2, 3)), (int3)(1, 2, 3));
    SAME(v.wzyx, (float4)(4, 3, 2, 1));
    SAME(v.xxy, (float3)(1, 1, 2));
    CHECK(v.hi.lo == 3 && v.even.y == 3 && v.odd.x == 2 && ((float2)(7, 8)).y == 8);
    int16 big = (int16)((int8)(0, 1, 2, 3, 4, 5, 6, 7), (int4)(8, 9, 10, 11), 12, 13, 14, 15);
    SAME(big.sFa05, (int4)(15, 10, 0, 5));
    SAME(big.hi.odd.lo, (int2)(9, 11));

    float4 w = v;
    w.xy = w.yx;
    SAME(w, (float4)(2, 1, 3, 4));
    w.hi.yx = (float2)(7, 8);
    w.even += 1;
    w.y *= 5;
    SAME(w, (float4)(3, 5, 9, 7));
    w.xyz = 0;
    SAME(w.zw = (float2)(1, 2), (float2)(1, 2));
    w -= v - 1;
    SAME(w, (float4)(0, -1, -1, -1));
    int4 rows[2] = {(int4)(1), (int4)(2)};
    int index = zero, calls = 0;
    rows[index++].xz += (int2)(10, 20);
    SAME(rows[index]++, (int4)(2));
    SAME(--rows[1], (int4)(2));
    SAME(rows[0], (int4)(11, 1, 21, 1));
    SAME(counted(&calls).wx, (int2)(4, 1));
    CHECK(index == 1 && calls == 1);
    Mixed mixed = {1, 2, 3, v};
    (&mixed)->v.lo = (float2)(mixed.xy, mixed.lo);
    SAME(mixed.v, (float4)(2, 3, 3, 4));

    SAME(2 * v - v / 2 + -v, (float4)(0.5f, 1, 1.5f, 2));
    SAME(v > 2, (int4)(0, 0, -1, -1));
    DOUBLES(SAME((double2)(1, 2) == 2.0, (long2)(0, -1)));
    SAME((uchar2)(1, 200) > (uchar2)(100), (char2)(0, -1));
    SAME((float2)(NAN, 1) != (float2)(NAN, 1), (int2)(-1, 0));
    int4 i = (int4)(0, 1, -1, 6 + zero);
    SAME(!i, (int4)(-1, 0, 0, 0));
    SAME(i && (int4)(1, 1, 0, 2), (int4)(0, -1, 0, -1));
    SAME(i || 0, (int4)(0, -1, -1, -1));
    SAME(~i & 3 | 8 ^ i % 4, (int4)(11, 11, -9, 11));
    SAME((uchar2)(200, 16) * (uchar2)(2, 16) + (uchar)1, (uchar2)(145, 1));
    SAME((ushort2)(65535 + zero) * (ushort2)(65535), (ushort2)(1));
    CHECK(signbit((-(float2)(zero)).x));
    SAME(i << 33, (int4)(0, 2, -2, 12));
    SAME((uchar2)(1, 255) << (uchar2)(9 + zero, 7), (uchar2)(2, 128));
    SAME((short2)(-256) >> (17 + zero), (short2)(-128));
    SAME((ulong2)(1) << (ulong2)(63, 64 + zero), (ulong2)(1UL << 63, 1));

    // Only the top bit of a lane chooses.
    SAME(i ? v : -v, (float4)(-1, -2, 3, -4));
    SAME(v > 2 ? v : 0, (float4)(0, 0, 3, 4));
    SAME(i < 1 ? 1.0f : 2.0f, (float4)(1, 2, 1, 2));
    SAME(zero ? counted(&calls) : 7, (int4)(7));
    SAME(select(v, -v, i), (float4)(1, 2, -3, 4));
    SAME(select(i, (int4)(9), (uint4)(1, 0x80000000, 0, 0)), (int4)(0, 9, -1, 6));
    CHECK(calls == 1 && select(1.0f, 2.0f, 1 + zero) == 2);
    CHECK(any(i) && !all(i) && !any(i.xy) && !any(1 + zero) && all(zero - 1));
    SAME(isnan((float2)(NAN, 0)), (int2)(-1, 0));
    DOUBLES(SAME(isless((double2)(1, 2), (double2)(2)), (long2)(-1, 0)));
    CHECK(isnan(NAN) == 1 && isless(1.0, 2.0) == 1);
    TRANSLATED(SAME(shuffle(v, (uint2)(3, 5)), (float2)(4, 2)));
    SAME(shuffle(v, (uint2)(3, 1)), (float2)(4, 2));
    SAME(shuffle2(i.xy, i.zw, (uint4)(3, 0, 2, 5)), (int4)(6, 0, -1, 1));

    float3 triples[2] = {v.xyz, v.yzw};
    CHECK(((float *)triples)[4] == 2 && triples[1].hi.x == 4);
    float plain[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    SAME(vload3(1, plain), (float3)(3, 4, 5));
    SAME(vload4(zero, plain + 1), v);
    vstore3(v.wzy, 1, plain + 1);
    CHECK(plain[3] == 3 && plain[4] == 4 && plain[6] == 2 && plain[7] == 7);

    CHECK(dot(v, v) == 30 && dot(2.0f, 3.0f) == 6);
    SAME(cross((float3)(1, 2, 3), (float3)(4, 5, 6)), (float3)(-3, 6, -3));
    SAME(cross(v, v.yzwx), (float4)(-1, 2, -1, 0));
    NEAR(length(v.zw), 5.0f);
    NEAR(length(v.zw * 1e30f), 5e30f);
    NEAR(length(v.zw * 1e-30f), 5e-30f);
    NEAR(distance(v.xy, (float2)(4, 6)), 5.0f);
    NEAR(normalize(v.zw * 1e30f).y, 0.8f);
    TRANSLATED(SAME(normalize((float2)(zero)), (float2)(0)));
    TRANSLATED(NEAR(normalize((float2)(-INFINITY, 1)).x, -1.0f));
    CHECK(fabs(fast_length(v.zw) - 5) < 0.01f && fabs(fast_normalize(v.zw).x - 0.6f) < 0.01f);
    SAME(clamp(v, 2.0f, 3.0f), (float4)(2, 2, 3, 3));
    SAME(mix(v, v * 3, 0.5f), v * 2);
    SAME(step(3.0f, v), (float4)(0, 0, 1, 1));
    SAME(max(i, 1), (int4)(1, 1, 1, 6));
    SAME(ldexp(v, 2), v * 4);
    int4 exponents;
    SAME(frexp(v, &exponents), (float4)(0.5f, 0.5f, 0.75f, 0.5f));
    SAME(exponents, (int4)(1, 2, 2, 3));
}
