// The built-in functions that C lacks, at the edges of their ranges.

TEST {
    int top = INT_MAX - zero, bottom = INT_MIN + zero;
    CHECK(abs(bottom) == 0x80000000u && abs_diff(top, bottom) == UINT_MAX && abs((char)(zero - 128)) == 128);
    CHECK(add_sat(top, 1) == top && add_sat(bottom, -1) == bottom && add_sat(top, bottom) == -1);
    CHECK(sub_sat(0, bottom) == top && sub_sat((uint)zero, 1u) == 0 && sub_sat(LONG_MIN, 1L + zero) == LONG_MIN);
    CHECK(hadd(top, top - 1) == top - 1 && rhadd(top, top - 1) == top && hadd(-3 + zero, 0) == -2);
    CHECK(mul_hi(bottom, 4) == -2 && mul_hi(ULONG_MAX, 3UL + zero) == 2 && mad_hi(top, top, 1) == 0x40000000);
    CHECK(mad_sat(top, 2, bottom) == top - 1 && mad_sat(top, -2, 0) == bottom);
    CHECK(mad_sat(ULONG_MAX, 1UL, 1UL + zero) == ULONG_MAX && mad_sat(LONG_MAX, 2L + zero, LONG_MIN) == LONG_MAX - 1);
    CHECK(clz((uchar)(1 + zero)) == 7 && clz(zero) == 32 && clz((short)(zero - 1)) == 0 && clz(1L + zero) == 63);
    CHECK(popcount((char)(zero - 1)) == 8 && popcount(ULONG_MAX - zero) == 64);
    CHECK(rotate(bottom + 1, 33) == 3 && rotate((uchar)0x81, (uchar)(4 + zero)) == 0x18 && rotate(5, zero) == 5);
    CHECK(upsample((char)(zero - 1), (uchar)2) == -254 && upsample(1u + zero, 2u) == 0x100000002);
    CHECK(mul24(-3 + zero, 5) == -15 && mad24(3u, 5u + zero, 1u) == 16 && clamp(top, 1, 9) == 9);
    CHECK(bitselect(0xf0 + zero, 0x0f, 0x3c) == 0xcc && bitselect(1.0f + zero, -2.0f, -0.0f) == -1);

    float x = -2.75f + zero, whole;
    int extra;
    CHECK(fract(x, &whole) == 0.25f && whole == -3 && modf(x, &whole) == -0.75f && whole == -2);
    CHECK(fract(-1e-20f + zero, &whole) < 1 && fract(INFINITY + zero, &whole) == 0);
    DOUBLES(double wide);
    DOUBLES(CHECK(fract(-2.75 + zero, &wide) == 0.25 && modf(-2.75 + zero, &wide) == -0.75 && wide == -2));
    CHECK(remquo(100.0f + zero, -1.0f, &extra) == 0 && extra < 0 && -extra % 8 == 4);
    CHECK(ilogb(x) == 1 && ilogb((float)zero) == FP_ILOGB0 && ilogb(NAN + zero) == FP_ILOGBNAN);
    CHECK(maxmag(x, 2.0f) == x && minmag(x, 2.0f) == 2 && fmax(NAN, x) == x && isnan(nan(1u + zero)));
    CHECK(sign(x) == -1 && sign(NAN + zero) == 0 && signbit(x) == 1 && smoothstep(-3.0f, -2.5f, x) == 0.5f);
    CHECK(pown(NAN, zero) == 1 && isnan(powr(x, 2.0f)));
    TRANSLATED(CHECK(pown(-1.0f + zero, 0x1000001) == -1));
    CHECK(isnan(rootn(x, 2)) && isnan(rootn(1.0f, zero)) && rootn(-0.0f, -3 + zero) == -INFINITY);
    DOUBLES(CHECK(!isnormal(DBL_MIN / (2 + zero))));
    CHECK(isnormal(x) && isunordered(x, NAN) && !isfinite(x / zero));
    NEAR(rootn(-8.0f + zero, 3), -2.0f);
    NEAR(pown(x, 3), -20.796875f);
    NEAR(sincos(x, &whole), -0.38166099f);
    NEAR(whole, -0.92430238f);
    NEAR(lgamma_r(-0.5f + zero, &extra), 1.2655121f);
    CHECK(extra == -1);
    NEAR(degrees(x), -157.56339f);
    NEAR(tanpi(x), 1.0f);
    NEAR(pow(x, 2), 7.5625f);
    CHECK(fabs(native_sin(x) + 0.38166f) < 1e-3f && fabs(half_exp(x) - 0.063928f) < 1e-3f);
}
