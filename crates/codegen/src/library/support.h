// Helpers that move, convert and order elements.

//@ make: float complex
FN $C @make($R x, $R y) {
    $C z = {x, y};
    return z;
}

//@ from_bits: bool signed unsigned float16
FN $S @from_bits(u64 low, u64 high) { return low; }

//@ from_bits: float32
FN $S @from_bits(u64 low, u64 high) { return as_float((u32)low); }

//@ from_bits: float64
FN $S @from_bits(u64 low, u64 high) { return as_double(low); }

//@ from_bits: complex64
FN $S @from_bits(u64 low, u64 high) { return @make(as_float((u32)low), as_float((u32)(low >> 32))); }

//@ from_bits: complex128
FN $S @from_bits(u64 low, u64 high) { return @make(as_double(low), as_double(high)); }

//@ to_i64: float
FN i64 @to_i64($T a) {
    const i64 most = 0x7fffffffffffffff;
    return fabs(a) < 9223372036854775808.0 ? (i64)a : a > 0 ? most : a < 0 ? -most - 1 : 0;
}

//@ to_u64: float
FN u64 @to_u64($T a) {
    return a >= 18446744073709551616.0 ? ~(u64)0 : a > 0 ? (u64)a : (u64)@to_i64(a);
}

//@ quotient: signed
// The quotient of `a`, which is not negative, by the divisor that `magic` and `shift` stand for.
FN $T @quotient($T a, $U magic, int shift) { return (mul_hi(($U)a, magic) + ($U)a) >> shift; }

//@ key: unsigned
FN $B @key($B bits) { return bits; }

//@ key: signed
FN $B @key($B bits) { return bits ^ ($B)1 << ($BITS - 1); }

//@ key: float
// Keys rise as values do. The two zeros share a key, and all NaNs the greatest.
FN $B @key($B bits) {
    const $B sign = ($B)1 << ($BITS - 1), magnitude = bits & (sign - 1);
    const $B infinity = sign - (($B)1 << ($BITS == 16 ? 10 : $BITS == 32 ? 23 : 52));
    return magnitude > infinity ? ~($U)0 : bits & sign ? sign - magnitude : sign + magnitude;
}

//@ unkey: unsigned signed
FN $B @unkey($B key) { return @key(key); }

//@ unkey: float
FN $B @unkey($B key) {
    const $B sign = ($B)1 << ($BITS - 1);
    return key >= sign ? key - sign : sign | (sign - key);
}

//@ scan_group: any
// Leaves in `sums` the running COMBINE of one value from each item. No item may still read `sums`.
FN void @scan_group($S value, LOCAL $S *sums) {
    sums[LID] = value;
    BARRIER;
    for (int step = 1; step < G; step *= 2) {
        if (LID >= step) value = COMBINE(sums[LID - step], value);
        BARRIER;
        sums[LID] = value;
        BARRIER;
    }
}

//@ multiply_add: signed unsigned
FN $T @multiply_add($T a, $T b, $T c) { return ($U)a * ($U)b + ($U)c; }

//@ multiply_add: float
FN $T @multiply_add($T a, $T b, $T c) { return fma(a, b, c); }

//@ multiply_add: complex
FN $T @multiply_add($T a, $T b, $T c) {
    return @make(fma(a.x, b.x, fma(-a.y, b.y, c.x)), fma(a.x, b.y, fma(a.y, b.x, c.y)));
}
