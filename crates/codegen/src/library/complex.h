// Complex functions, with the branch cuts and special values of the Array API standard. Each has a
// twin of the same name in `anyq-cpu`; these compute in the precision of their type.

//@ times: complex
FN $T @times($T a, $T b) { return @make(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

//@ scale: complex
FN $T @scale($T z, $R factor) { return @make(z.x * factor, z.y * factor); }

//@ shrink: complex
FN $T @shrink($T z, $R divisor) { return @make(z.x / divisor, z.y / divisor); }

//@ swap: complex
// `i` times the conjugate, which turns an odd circular function into its hyperbolic twin.
FN $T @swap($T z) { return @make(z.y, z.x); }

//@ turn: complex
FN $T @turn($R angle) { return @make(cos(angle), sin(angle)); }

//@ safe_scale: complex
// A power of four that keeps the magnitude of `z` from overflow and underflow.
FN $R @safe_scale($T z) {
    const $R larger = fmax(fabs(z.x), fabs(z.y));
    return larger > $HUGE / 4 ? 0.25 : larger < $TINY * 4 ? 1 / ($EPSILON * $EPSILON) : 1.0;
}

//@ dwarfs_one: complex
FN bool @dwarfs_one($T z) { return fabs(z.x) > 1 / $EPSILON || fabs(z.y) > 1 / $EPSILON; }

//@ overflows: complex
// Whether `exp(x)` is infinite or about to be.
FN bool @overflows($R x) { return x > (sizeof($R) == 4 ? 88 : 709); }

//@ grow: complex
// `exp(x)` times a direction, where `exp(x)` alone could overflow.
FN $T @grow($R x, $T direction, $R factor) {
    const $R root = exp(0.25 * x);
    return @scale(@scale(@scale(@scale(direction, root * factor), root), root), root);
}

//@ divide: complex
// Smith's method, which overflows only if the quotient does.
FN $T @divide($T a, $T b) {
    if (b.x == 0 && b.y == 0) return @shrink(a, fabs(b.x));
    if (fabs(b.x) >= fabs(b.y)) {
        const $R ratio = b.y / b.x;
        return @shrink(@make(a.x + a.y * ratio, a.y - a.x * ratio), b.x + b.y * ratio);
    }
    const $R ratio = b.x / b.y;
    return @shrink(@make(a.x * ratio + a.y, a.y * ratio - a.x), b.y + b.x * ratio);
}

//@ less: complex
FN bool @less($T a, $T b) {
    return (a.x < b.x && a.y == a.y && b.y == b.y) || (a.x == b.x && a.y < b.y);
}

//@ less_equal: complex
FN bool @less_equal($T a, $T b) { return @less(a, b) || (a.x == b.x && a.y == b.y); }

//@ sign: complex
FN $T @sign($T z) {
    if (z.x != z.x || z.y != z.y) return @make(NAN, NAN);
    if (isinf(z.x) && !isinf(z.y)) return @make(copysign(1.0, z.x), 0);
    if (isinf(z.y) && !isinf(z.x)) return @make(0, copysign(1.0, z.y));
    if (z.x == 0 && z.y == 0) return @make(0, 0);
    z = @scale(z, @safe_scale(z));
    return @shrink(z, hypot(z.x, z.y));
}

//@ sqrt: complex
FN $T @sqrt($T z) {
    if (isinf(z.y)) return @make(INFINITY, z.y);
    if (z.x == 0 && z.y == 0) return @make(0, z.y);
    const $R factor = @safe_scale(z);
    const $T safe = @scale(z, factor);
    const $R larger = sqrt(0.5 * (fabs(safe.x) + hypot(safe.x, safe.y))) / sqrt(factor);
    const $R smaller = z.y / (2 * larger);
    return z.x >= 0 ? @make(larger, smaller) : @make(fabs(smaller), copysign(larger, z.y));
}

//@ exp: complex
FN $T @exp($T z) {
    const $R size = exp(z.x);
    if (z.y == 0) return @make(size, z.y);
    if (isinf(z.x) && !isfinite(z.y)) return z.x < 0 ? @make(0, 0) : @make(z.x, NAN);
    const $T direction = @turn(z.y);
    return @overflows(z.x) ? @grow(z.x, direction, 1) : @scale(direction, size);
}

//@ exp2: complex
FN $T @exp2($T z) {
    const $T natural = @scale(z, 0.6931471805599453);
    if (fabs(z.x) < (sizeof($R) == 4 ? 120 : 1000)) return @scale(@turn(natural.y), exp2(z.x));
    return @exp(natural);
}

//@ expm1: complex
FN $T @expm1($T z) {
    const $T power = @exp(z);
    if (!(fabs(z.x) < 1)) return @make(power.x - 1, power.y);
    const $R sine = sin(0.5 * z.y);
    // Adding zero turns a negative zero into the positive one that the standard asks for.
    return @make(expm1(z.x) * cos(z.y) - 2 * sine * sine + 0.0, power.y);
}

//@ log_magnitude: complex
FN $R @log_magnitude($T z) {
    const $R larger = fmax(fabs(z.x), fabs(z.y)), smaller = fmin(fabs(z.x), fabs(z.y));
    if (larger >= 0.5 && larger < 2 && z.x == z.x && z.y == z.y) {
        return 0.5 * log1p((larger - 1) * (larger + 1) + smaller * smaller);
    }
    const $R factor = @safe_scale(z);
    return log(hypot(z.x * factor, z.y * factor)) - ilogb(factor) * 0.6931471805599453;
}

//@ log: complex
FN $T @log($T z) { return @make(@log_magnitude(z), atan2(z.y, z.x)); }

//@ log2: complex
FN $T @log2($T z) { return @scale(@log(z), 1.4426950408889634); }

//@ log10: complex
FN $T @log10($T z) { return @scale(@log(z), 0.4342944819032518); }

//@ log1p: complex
FN $T @log1p($T z) {
    $T result = @log(@make(z.x + 1, z.y));
    if (fabs(z.x) < 0.5 && fabs(z.y) < 0.5) result.x = 0.5 * log1p(z.x * (2 + z.x) + z.y * z.y);
    return result;
}

//@ pow: complex
// Small whole powers are products, as in NumPy, and so exact where they can be.
FN $T @pow($T a, $T b) {
    if (b.x == 0 && b.y == 0) return @make(1, 0);
    if (a.x == 0 && a.y == 0) return b.x > 0 ? @make(0, 0) : @make(NAN, NAN);
    if (b.y != 0 || b.x != trunc(b.x) || fabs(b.x) >= 100) return @exp(@times(b, @log(a)));
    int bits = fabs(b.x);
    for (; bits % 2 == 0; bits /= 2) a = @times(a, a);
    $T power = a;
    for (bits /= 2; bits != 0; bits /= 2) {
        a = @times(a, a);
        if (bits % 2) power = @times(power, a);
    }
    return b.x < 0 ? @divide(@make(1, 0), power) : power;
}

//@ sinh: complex
FN $T @sinh($T z) {
    const $R odd = sinh(z.x);
    if (z.y == 0) return @make(odd, z.y);
    if (!isfinite(z.y) && (z.x == 0 || isinf(z.x))) return @make(z.x, NAN);
    const $T at = @turn(z.y);
    if (@overflows(fabs(z.x))) return @grow(fabs(z.x), @make(z.x < 0 ? -at.x : at.x, at.y), 0.5);
    return @make(odd * at.x, cosh(z.x) * at.y);
}

//@ cosh: complex
FN $T @cosh($T z) {
    const $R even = cosh(z.x);
    if (z.y == 0) return @make(even, z.y * copysign(1.0, z.x));
    if (!isfinite(z.y) && z.x == 0) return @make(NAN, 0);
    if (!isfinite(z.y) && isinf(z.x)) return @make(INFINITY, NAN);
    const $T at = @turn(z.y);
    if (@overflows(fabs(z.x))) return @grow(fabs(z.x), @make(at.x, z.x < 0 ? -at.y : at.y), 0.5);
    return @make(even * at.x, sinh(z.x) * at.y);
}

//@ tanh: complex
FN $T @tanh($T z) {
    const $R side = copysign(1.0, z.x);
    if (z.y == 0) return @make(tanh(z.x), z.y);
    if (isinf(z.x)) return @make(side, copysign(0.0, z.y));
    const $R tangent = tan(z.y), secant2 = 1 + tangent * tangent;
    if (z.x == 0) return @make(z.x, tangent);
    if (!isfinite(z.y)) return @make(NAN, NAN);
    if (fabs(z.x) > (sizeof($R) == 4 ? 11 : 22)) {
        return @make(side, 4 * tangent / secant2 * exp(-2 * fabs(z.x)));
    }
    const $R odd = sinh(z.x);
    return @shrink(@make(secant2 * cosh(z.x) * odd, tangent), 1 + secant2 * odd * odd);
}

//@ sin: complex
FN $T @sin($T z) { return @swap(@sinh(@swap(z))); }

//@ cos: complex
FN $T @cos($T z) { return @cosh(@make(-z.y, z.x)); }

//@ tan: complex
FN $T @tan($T z) { return @swap(@tanh(@swap(z))); }

//@ asin: complex
// Kahan's formulas avoid cancellation by starting from the roots of `1 - z` and `1 + z`.
FN $T @asin($T z) {
    if (@dwarfs_one(z)) {
        const $R size = @log_magnitude(z) + 0.6931471805599453;
        return @make(atan2(z.x, fabs(z.y)), copysign(size, z.y));
    }
    const $T p = @sqrt(@make(1 - z.x, -z.y)), q = @sqrt(@make(1 + z.x, z.y));
    return @make(z.x == 0 ? z.x : atan2(z.x, p.x * q.x - p.y * q.y), asinh(p.x * q.y - p.y * q.x));
}

//@ acos: complex
FN $T @acos($T z) {
    if (@dwarfs_one(z)) {
        const $R size = @log_magnitude(z) + 0.6931471805599453;
        return @make(atan2(fabs(z.y), z.x), copysign(size, -z.y));
    }
    const $T p = @sqrt(@make(1 - z.x, -z.y)), q = @sqrt(@make(1 + z.x, z.y));
    return @make(z.x == 0 ? 1.5707963267948966 : 2 * atan2(p.x, q.x), asinh(q.x * p.y - q.y * p.x));
}

//@ asinh: complex
FN $T @asinh($T z) { return @swap(@asin(@swap(z))); }

//@ acosh: complex
FN $T @acosh($T z) {
    const $T angle = @acos(z);
    return @make(fabs(angle.y), copysign(angle.x, z.y));
}

//@ atanh: complex
FN $T @atanh($T z) {
    const $R x = fabs(z.x), y = z.y;
    $R re, im;
    if (@dwarfs_one(z)) {
        const $R radius = hypot(0.5 * x, 0.5 * y);
        re = isinf(radius) ? 0 : 0.25 * x / radius / radius;
        im = y != y || (x != x && !isinf(y)) ? NAN : copysign(1.5707963267948966, y);
    } else {
        if (x == 1 && fabs(y) < 1) re = 0.5 * (log(hypot(y, 2.0)) - log(fabs(y)));
        else re = x == 0 ? 0 : 0.25 * log1p(4 * x / ((1 - x) * (1 - x) + y * y));
        im = 0.5 * atan2(2 * y, (1 - x) * (1 + x) - y * y);
    }
    return @make(copysign(re, z.x), im);
}

//@ atan: complex
FN $T @atan($T z) { return @swap(@atanh(@swap(z))); }
