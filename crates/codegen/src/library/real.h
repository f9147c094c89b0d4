// Functions of integers and real numbers. Each has a twin of the same name in `anyq-cpu`.

//@ floor_divide: signed
FN $T @floor_divide($T a, $T b) {
    if (b == 0 || b == -1) return ($U)a * ($U)b;
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

//@ remainder: signed
FN $T @remainder($T a, $T b) {
    if (b == 0 || b == -1) return 0;
    const $T rest = a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

//@ magnitude: signed
FN $U @magnitude($T a) { return a < 0 ? ($U)0 - ($U)a : ($U)a; }

//@ magnitude: unsigned
FN $U @magnitude($T a) { return a; }

//@ pow: signed unsigned
// A negative power is the true one truncated: zero unless the base is 1 or -1.
FN $T @pow($T a, $T b) {
    if (b != 0 && !(b > 0) && @magnitude(a) != 1) return 0;
    $U power = 1, base = a;
    for ($U bits = @magnitude(b); bits != 0; bits >>= 1, base *= base) {
        if (bits & 1) power *= base;
    }
    return power;
}

//@ gcd: signed unsigned
FN $U @gcd($T a, $T b) {
    $U larger = @magnitude(a), smaller = @magnitude(b);
    while (smaller != 0) {
        const $U rest = larger % smaller;
        larger = smaller;
        smaller = rest;
    }
    return larger;
}

//@ lcm: signed unsigned
FN $U @lcm($T a, $T b) { return a == 0 ? 0 : @magnitude(a) / @gcd(a, b) * @magnitude(b); }

//@ floor_divide: float
FN $T @floor_divide($T a, $T b) {
    if (b == 0 || !isfinite(a) || !isfinite(b)) return floor(a / b);
    // Rounding `a / b` could carry it up to the next whole number, so divide an exact multiple.
    const $T rest = fmod(a, b);
    const $T quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0) ? 1.0 : 0.0);
    const $T whole = floor(quotient);
    return quotient == 0 ? copysign(0.0, a / b) : quotient - whole > 0.5 ? whole + 1 : whole;
}

//@ remainder: float
FN $T @remainder($T a, $T b) {
    const $T rest = fmod(a, b);
    return rest == 0 ? copysign(rest, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

//@ nextafter_half: float32
FN float @nextafter_half(float a, float b) {
    if (a != a || b != b) return NAN;
    if (a == b) return b;
    if (a == 0) return copysign(@widen(1), b);
    return @widen(@narrow(a) + ((a < b) == (a > 0) ? 1 : -1));
}

//@ logaddexp: float
FN $T @logaddexp($T a, $T b) {
    // Equal infinities have no difference.
    return a == b ? a + 0.6931471805599453 : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

//@ logaddexp2: float
FN $T @logaddexp2($T a, $T b) {
    return a == b ? a + 1 : fmax(a, b) + log1p(exp2(-fabs(a - b))) * 1.4426950408889634;
}

//@ i0: float
// Sums the power series up to 20, and beyond that the asymptotic one.
FN $T @i0($T a) {
    const $T x = fabs(a);
    if (!isfinite(x)) return x;
    $T sum = 1, term = 1;
    for (int k = 1; k < 40 && term > sum * (0.05 * $EPSILON); k++) {
        const int odd = 2 * k - 1;
        term = x <= 20 ? term * x * x / (4 * k * k) : term * (odd * odd) / (8 * k * x);
        sum += term;
    }
    const $T root = exp(0.5 * x);
    return x <= 20 ? sum : root * (sum / sqrt(6.283185307179586 * fmin(x, 1.0e9))) * root;
}
