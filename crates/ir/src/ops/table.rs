//! The table of elementwise operations.

/// Hands the table of elementwise operations to the macro `$reader`.
///
/// A row has a doc line, the variant of [`Op`](crate::Op), the name, the operands, the type rule
/// and the result's type. Then, for each class of types that the operation takes, come a Rust
/// expression and a C expression:
///
/// | Class | Types |
/// |---|---|
/// | `boolean`, `signed`, `unsigned`, `complex` | as named |
/// | `int` | signed and unsigned integers |
/// | `bits` | the same, where the result's bits do not depend on the sign |
/// | `float` | real floating-point types; float16 computes in float32 and rounds the result |
/// | `half` | float16, where rounding a float32 result would be wrong; goes before `float` |
/// | `any` | all types, where elements are only moved |
/// | `i64_u64`, `u64_i64` | one operand of each of these two types |
///
/// `rare` after a class builds its CPU loop once rather than for each SIMD level, as is the rule for
/// `complex` unless `simd` follows. `vector` and `guarded` say that the function has a fast version
/// for ordinary arguments, in the module of that name, and a plain one for the rest.
///
/// The Rust expressions are compiled in `anyq-cpu`, whose `math` module has what they call. In
/// them `T` is the type computed in.
///
/// In the C expressions, functions have OpenCL C's overloaded names and the result is converted to
/// the result's type. `$T` is the type computed in, `$U` an unsigned type as wide and of at least
/// 32 bits, `$R` the type of a complex number's parts `.x` and `.y`, and `$BITS` the width of `$T`.
/// `@name` is a helper for `$T` that the code generator supplies.
#[macro_export]
#[doc(hidden)]
macro_rules! op_table {
    ($reader:ident) => { $reader! {
        // Arithmetic. Integers wrap, and dividing one by zero gives zero.

        /// The sum of two values.
        Add "add" (a, b) Common -> Same {
            boolean: a | b => "a | b",
            bits: a.wrapping_add(b) => "($U)a + ($U)b",
            float: a + b => "a + b",
            complex simd: a + b => "@make(a.x + b.x, a.y + b.y)",
        }
        /// The first value less the second.
        Subtract "subtract" (a, b) Common -> Same {
            bits: a.wrapping_sub(b) => "($U)a - ($U)b",
            float: a - b => "a - b",
            complex simd: a - b => "@make(a.x - b.x, a.y - b.y)",
        }
        /// The product of two values.
        Multiply "multiply" (a, b) Common -> Same {
            boolean: a & b => "a & b",
            bits: a.wrapping_mul(b) => "($U)a * ($U)b",
            float: a * b => "a * b",
            complex simd: a * b => "@make(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x)",
        }
        /// The upper half of the full product of two unsigned integers.
        MultiplyHigh "multiply_high" (a, b) Common -> Same {
            unsigned rare: ((u128::from(a) * u128::from(b)) >> T::BITS) as T => "mul_hi(a, b)",
        }
        /// The first value over the second, as a floating-point number.
        Divide "divide" (a, b) Quotient -> Same {
            float: a / b => "a / b",
            complex simd: complex::divide(a, b) => "@divide(a, b)",
        }
        /// The quotient of two values, rounded down.
        FloorDivide "floor_divide" (a, b) Number -> Same {
            signed guarded: floor_divide(a, b) => "@floor_divide(a, b)",
            unsigned guarded: floor_divide(a, b) => "b == 0 ? 0 : a / b",
            float vector: floor_divide(a, b) => "@floor_divide(a, b)",
        }
        /// What floor division leaves, with the sign of the divisor.
        Remainder "remainder" (a, b) Number -> Same {
            signed guarded: remainder(a, b) => "@remainder(a, b)",
            unsigned guarded: remainder(a, b) => "b == 0 ? 0 : a % b",
            float vector: remainder(a, b) => "@remainder(a, b)",
        }
        /// What division towards zero leaves, with the sign of the dividend.
        Fmod "fmod" (a, b) Number -> Same {
            signed guarded: fmod(a, b) => "b == 0 || b == -1 ? 0 : a % b",
            unsigned guarded: remainder(a, b) => "b == 0 ? 0 : a % b",
            float vector: fmod(a, b) => "fmod(a, b)",
        }
        /// The first value to the power of the second.
        Pow "pow" (a, b) Number -> Same {
            int guarded: pow(a, b) => "@pow(a, b)",
            float vector: pow(a, b) => "pow(a, b)",
            complex: complex::pow(a, b) => "@pow(a, b)",
        }
        /// The greatest common divisor of two integers.
        Gcd "gcd" (a, b) Common -> Same {
            int rare: int::gcd(a, b) => "@gcd(a, b)",
        }
        /// The least common multiple of two integers.
        Lcm "lcm" (a, b) Common -> Same {
            int rare: int::lcm(a, b) => "@lcm(a, b)",
        }
        /// The value with its sign reversed.
        Negative "negative" (a) Common -> Same {
            bits: a.wrapping_neg() => "($U)0 - ($U)a",
            float: -a => "-a",
            complex simd: -a => "@make(-a.x, -a.y)",
        }
        /// The value unchanged.
        Positive "positive" (a) Common -> Same {
            bits rare: a => "a",
            float rare: a => "a",
            complex: a => "a",
        }
        /// The distance of the value from zero.
        Abs "abs" (a) Common -> Real {
            boolean rare: a => "a",
            signed: a.wrapping_abs() => "a < 0 ? ($U)0 - ($U)a : ($U)a",
            unsigned rare: a => "a",
            float: a.abs() => "fabs(a)",
            complex vector: hypot(a.re, a.im) => "hypot(a.x, a.y)",
        }
        /// The value over its magnitude, and zero for zero.
        Sign "sign" (a) Common -> Same {
            signed: T::from(a > 0) - T::from(a < 0) => "(a > 0) - (a < 0)",
            unsigned: T::from(a != 0) => "a != 0",
            float: real::sign(a) => "a > 0 ? ($T)1 : a < 0 ? ($T)-1 : a == 0 ? ($T)0 : a",
            complex: complex::sign(a) => "@sign(a)",
        }
        /// The value times itself.
        Square "square" (a) Number -> Same {
            bits: a.wrapping_mul(a) => "($U)a * ($U)a",
            float: a * a => "a * a",
            complex simd: a * a => "@make(a.x * a.x - a.y * a.y, a.x * a.y + a.y * a.x)",
        }
        /// One over the value, in the value's type.
        Reciprocal "reciprocal" (a) Number -> Same {
            signed rare: if a == 1 || a == -1 { a } else { 0 } => "a == 1 || a == -1 ? a : 0",
            unsigned rare: T::from(a == 1) => "a == 1",
            float: 1.0 / a => "($T)1 / a",
            complex simd: complex::divide(T::new(1.0, 0.0), a) => "@divide(@make(($R)1, ($R)0), a)",
        }
        /// The principal square root.
        Sqrt "sqrt" (a) Inexact -> Same {
            float: a.sqrt() => "sqrt(a)",
            complex: complex::sqrt(a) => "@sqrt(a)",
        }
        /// The real cube root.
        Cbrt "cbrt" (a) Inexact -> Same {
            float vector: cbrt(a) => "cbrt(a)",
        }
        /// Degrees as radians.
        Deg2rad "deg2rad" (a) Inexact -> Same {
            float: a * (std::f64::consts::PI / 180.0) as T => "a * ($T)0.017453292519943295",
        }
        /// Radians as degrees.
        Rad2deg "rad2deg" (a) Inexact -> Same {
            float: a * (180.0 / std::f64::consts::PI) as T => "a * ($T)57.29577951308232",
        }
        /// The absolute value, as a floating-point number.
        Fabs "fabs" (a) Inexact -> Same {
            float: a.abs() => "fabs(a)",
        }
        /// The hypotenuse of a right triangle with these legs, without undue overflow.
        Hypot "hypot" (a, b) Inexact -> Same {
            float vector: hypot(a, b) => "hypot(a, b)",
        }

        // Choices. Complex numbers are ordered by real part, then by imaginary part.

        /// The second value where the first is true, and the third elsewhere.
        Where "where" (a: bool, b, c) Choice -> Same {
            any: if a { b } else { c } => "a ? b : c",
        }
        /// The greater of two values, or NaN if either is NaN.
        Maximum "maximum" (a, b) Common -> Same {
            boolean: a | b => "a | b",
            int: a.max(b) => "a > b ? a : b",
            float: if (a > b) | a.is_nan() { a } else { b } => "a > b || a != a ? a : b",
            complex: complex::choose(complex::less_equal(b, a), a, b)
                => "a.x != a.x || a.y != a.y || @less_equal(b, a) ? a : b",
        }
        /// The lesser of two values, or NaN if either is NaN.
        Minimum "minimum" (a, b) Common -> Same {
            boolean: a & b => "a & b",
            int: a.min(b) => "a < b ? a : b",
            float: if (a < b) | a.is_nan() { a } else { b } => "a < b || a != a ? a : b",
            complex: complex::choose(complex::less_equal(a, b), a, b)
                => "a.x != a.x || a.y != a.y || @less_equal(a, b) ? a : b",
        }
        /// The greater of two values, passing over a NaN.
        Fmax "fmax" (a, b) Common -> Same {
            boolean rare: a | b => "a | b",
            int: a.max(b) => "a > b ? a : b",
            float: if (a > b) | b.is_nan() { a } else { b } => "a > b || b != b ? a : b",
            complex: if b.is_nan() || complex::less_equal(b, a) { a } else { b }
                => "b.x != b.x || b.y != b.y || @less_equal(b, a) ? a : b",
        }
        /// The lesser of two values, passing over a NaN.
        Fmin "fmin" (a, b) Common -> Same {
            boolean rare: a & b => "a & b",
            int: a.min(b) => "a < b ? a : b",
            float: if (a < b) | b.is_nan() { a } else { b } => "a < b || b != b ? a : b",
            complex: if b.is_nan() || complex::less_equal(a, b) { a } else { b }
                => "b.x != b.x || b.y != b.y || @less_equal(a, b) ? a : b",
        }
        /// Zero where the first value is negative, one where positive, and the second value at zero.
        Heaviside "heaviside" (a, b) Inexact -> Same {
            float rare: if a > 0.0 { 1.0 } else if a < 0.0 { 0.0 } else if a == 0.0 { b } else { a }
                => "a > 0 ? ($T)1 : a < 0 ? ($T)0 : a == 0 ? b : a",
        }

        // Comparisons and tests.

        /// Whether two values are equal.
        Equal "equal" (a, b) Exact -> Bool {
            boolean: a == b => "a == b",
            bits: a == b => "a == b",
            float: a == b => "a == b",
            complex simd: complex::equal(a, b) => "a.x == b.x && a.y == b.y",
            i64_u64: a == b => "a >= 0 && ($U)a == b",
            u64_i64: a == b => "b >= 0 && a == ($U)b",
        }
        /// Whether two values differ.
        NotEqual "not_equal" (a, b) Exact -> Bool {
            boolean: a != b => "a != b",
            bits: a != b => "a != b",
            float: a != b => "a != b",
            complex simd: !complex::equal(a, b) => "a.x != b.x || a.y != b.y",
            i64_u64: a != b => "a < 0 || ($U)a != b",
            u64_i64: a != b => "b < 0 || a != ($U)b",
        }
        /// Whether the first value is below the second.
        Less "less" (a, b) Exact -> Bool {
            boolean rare: !a & b => "a < b",
            int: a < b => "a < b",
            float: a < b => "a < b",
            complex: complex::less(a, b) => "@less(a, b)",
            i64_u64: a < b => "a < 0 || ($U)a < b",
            u64_i64: a < b => "b >= 0 && a < ($U)b",
        }
        /// Whether the first value is at most the second.
        LessEqual "less_equal" (a, b) Exact -> Bool {
            boolean rare: !a | b => "a <= b",
            int: a <= b => "a <= b",
            float: a <= b => "a <= b",
            complex: complex::less_equal(a, b) => "@less_equal(a, b)",
            i64_u64: a <= b => "a < 0 || ($U)a <= b",
            u64_i64: a <= b => "b >= 0 && a <= ($U)b",
        }
        /// Whether the first value is above the second.
        Greater "greater" (a, b) Exact -> Bool {
            boolean rare: a & !b => "a > b",
            int: a > b => "a > b",
            float: a > b => "a > b",
            complex: complex::less(b, a) => "@less(b, a)",
            i64_u64: a > b => "a >= 0 && ($U)a > b",
            u64_i64: a > b => "b < 0 || a > ($U)b",
        }
        /// Whether the first value is at least the second.
        GreaterEqual "greater_equal" (a, b) Exact -> Bool {
            boolean rare: a | !b => "a >= b",
            int: a >= b => "a >= b",
            float: a >= b => "a >= b",
            complex: complex::less_equal(b, a) => "@less_equal(b, a)",
            i64_u64: a >= b => "a >= 0 && ($U)a >= b",
            u64_i64: a >= b => "b < 0 || a >= ($U)b",
        }
        /// Whether the value, or either part of it, is NaN.
        IsNan "isnan" (a) Common -> Bool {
            boolean rare: false => "0",
            bits rare: false => "0",
            float: a.is_nan() => "a != a",
            complex: a.is_nan() => "a.x != a.x || a.y != a.y",
        }
        /// Whether the value, or either part of it, is infinite.
        IsInf "isinf" (a) Common -> Bool {
            boolean rare: false => "0",
            bits rare: false => "0",
            float: a.is_infinite() => "isinf(a) != 0",
            complex: a.re.is_infinite() || a.im.is_infinite() => "isinf(a.x) || isinf(a.y)",
        }
        /// Whether the value is neither infinite nor NaN.
        IsFinite "isfinite" (a) Common -> Bool {
            boolean rare: true => "1",
            bits rare: true => "1",
            float: a.is_finite() => "isfinite(a) != 0",
            complex: a.is_finite() => "isfinite(a.x) && isfinite(a.y)",
        }
        /// Whether the sign bit is set, as it is in negative zero.
        Signbit "signbit" (a) Inexact -> Bool {
            float: a.is_sign_negative() => "signbit(a) != 0",
        }

        // Logic and bits. A shift by a negative count, or by the width or more, shifts out all bits.

        /// Whether both values are true.
        LogicalAnd "logical_and" (a, b) Truth -> Bool {
            boolean: a & b => "a & b",
        }
        /// Whether either value is true.
        LogicalOr "logical_or" (a, b) Truth -> Bool {
            boolean: a | b => "a | b",
        }
        /// Whether exactly one of two values is true.
        LogicalXor "logical_xor" (a, b) Truth -> Bool {
            boolean: a ^ b => "a ^ b",
        }
        /// Whether the value is false.
        LogicalNot "logical_not" (a) Truth -> Bool {
            boolean: !a => "!a",
        }
        /// The bits that are set in both integers.
        BitwiseAnd "bitwise_and" (a, b) Common -> Same {
            boolean: a & b => "a & b",
            bits: a & b => "a & b",
        }
        /// The bits that are set in either integer.
        BitwiseOr "bitwise_or" (a, b) Common -> Same {
            boolean: a | b => "a | b",
            bits: a | b => "a | b",
        }
        /// The bits that are set in exactly one of two integers.
        BitwiseXor "bitwise_xor" (a, b) Common -> Same {
            boolean: a ^ b => "a ^ b",
            bits: a ^ b => "a ^ b",
        }
        /// The integer with every bit flipped.
        BitwiseInvert "bitwise_invert" (a) Common -> Same {
            boolean: !a => "!a",
            bits: !a => "~a",
        }
        /// The first integer shifted left by the second.
        BitwiseLeftShift "bitwise_left_shift" (a, b) Number -> Same {
            bits: if b < T::BITS as T { a.wrapping_shl(b as u32) } else { 0 }
                => "($U)b < $BITS ? ($U)a << b : 0",
        }
        /// The first integer shifted right by the second, keeping its sign.
        BitwiseRightShift "bitwise_right_shift" (a, b) Number -> Same {
            signed: a.wrapping_shr(if (0..T::BITS as T).contains(&b) { b as u32 } else { T::BITS - 1 })
                => "a >> (($U)b < $BITS ? b : $BITS - 1)",
            unsigned: if b < T::BITS as T { a.wrapping_shr(b as u32) } else { 0 }
                => "b < $BITS ? a >> b : 0",
        }
        /// The number of bits that are set in the integer's magnitude.
        BitwiseCount "bitwise_count" (a) Number -> U8 {
            signed: a.unsigned_abs().count_ones() as u8
                => "popcount(a < 0 ? ($U)0 - ($U)a : ($U)a)",
            unsigned: a.count_ones() as u8 => "popcount(($U)a)",
        }

        // Rounding, and the parts of numbers.

        /// The greatest whole number that is not above the value.
        Floor "floor" (a) Common -> Same {
            boolean rare: a => "a",
            bits rare: a => "a",
            float: a.floor() => "floor(a)",
        }
        /// The least whole number that is not below the value.
        Ceil "ceil" (a) Common -> Same {
            boolean rare: a => "a",
            bits rare: a => "a",
            float: a.ceil() => "ceil(a)",
        }
        /// The value without its fraction.
        Trunc "trunc" (a) Common -> Same {
            boolean rare: a => "a",
            bits rare: a => "a",
            float: a.trunc() => "trunc(a)",
        }
        /// The nearest whole number, the even one at a tie.
        Round "round" (a) Common -> Same {
            boolean rare: a => "a",
            bits rare: a => "a",
            float: a.round_ties_even() => "rint(a)",
            complex simd: T::new(a.re.round_ties_even(), a.im.round_ties_even())
                => "@make(rint(a.x), rint(a.y))",
        }
        /// The nearest whole number, the even one at a tie, as a floating-point number.
        Rint "rint" (a) Inexact -> Same {
            float: a.round_ties_even() => "rint(a)",
            complex simd: T::new(a.re.round_ties_even(), a.im.round_ties_even())
                => "@make(rint(a.x), rint(a.y))",
        }
        /// The magnitude of the first value with the sign of the second.
        Copysign "copysign" (a, b) Inexact -> Same {
            float: a.copysign(b) => "copysign(a, b)",
        }
        /// The neighbour of the first value in the direction of the second.
        Nextafter "nextafter" (a, b) Inexact -> Same {
            half: real::nextafter_half(a, b) => "@nextafter_half(a, b)",
            float rare: real::nextafter(a, b) => "nextafter(a, b)",
        }
        /// The step from the value to its neighbour away from zero.
        Spacing "spacing" (a) Inexact -> Same {
            half: if a.is_finite() { real::nextafter_half(a, T::INFINITY) - a } else { T::NAN }
                => "isfinite(a) ? @nextafter_half(a, ($T)INFINITY) - a : ($T)NAN",
            float rare: real::nextafter(a, if a < 0.0 { -T::INFINITY } else { T::INFINITY }) - a
                => "nextafter(a, a < 0 ? -($T)INFINITY : ($T)INFINITY) - a",
        }
        /// The first value times two to the power of the second, an integer.
        Ldexp "ldexp" (a, b: i64) Scale -> Same {
            float vector: ldexp(a, b)
                => "ldexp(a, (int)(b < -9999 ? -9999 : b > 9999 ? 9999 : b))",
        }
        /// The value scaled by a power of two to a magnitude of at least a half and below one.
        FrexpMantissa "frexp_mantissa" (a) Inexact -> Same {
            float: real::frexp(a).0 => "a == 0 || !isfinite(a) ? a : ldexp(a, -1 - ilogb(a))",
        }
        /// The power of two that scales the value's mantissa back to the value.
        FrexpExponent "frexp_exponent" (a) Inexact -> I32 {
            float: real::frexp(a).1 => "a == 0 || !isfinite(a) ? 0 : ilogb(a) + 1",
        }
        /// The real part.
        Real "real" (a) Common -> Real {
            boolean rare: a => "a",
            bits rare: a => "a",
            float rare: a => "a",
            complex: a.re => "a.x",
        }
        /// The imaginary part.
        Imag "imag" (a) Common -> Real {
            boolean rare: false => "0",
            bits rare: T::MIN => "0",
            float rare: T::default() => "($T)0",
            complex: a.im => "a.y",
        }
        /// The value with the sign of its imaginary part reversed.
        Conj "conj" (a) Number -> Same {
            bits rare: a => "a",
            float rare: a => "a",
            complex simd: a.conj() => "@make(a.x, -a.y)",
        }
        /// The complex number with these real and imaginary parts.
        Complex "complex" (a, b) Single -> Complex {
            float rare: Complex::new(a, b) => "@make(a, b)",
        }

        // Exponentials and logarithms.

        /// The number e to the power of the value.
        Exp "exp" (a) Inexact -> Same {
            float vector: exp(a) => "exp(a)",
            complex vector: complex_exp(a) => "@exp(a)",
        }
        /// Two to the power of the value.
        Exp2 "exp2" (a) Inexact -> Same {
            float vector: exp2(a) => "exp2(a)",
            complex: complex::exp2(a) => "@exp2(a)",
        }
        /// The exponential less one, accurate near zero.
        Expm1 "expm1" (a) Inexact -> Same {
            float vector: expm1(a) => "expm1(a)",
            complex: complex::expm1(a) => "@expm1(a)",
        }
        /// The natural logarithm.
        Log "log" (a) Inexact -> Same {
            float vector: log(a) => "log(a)",
            complex: complex::log(a) => "@log(a)",
        }
        /// The logarithm to base two.
        Log2 "log2" (a) Inexact -> Same {
            float vector: log2(a) => "log2(a)",
            complex: complex::log2(a) => "@log2(a)",
        }
        /// The logarithm to base ten.
        Log10 "log10" (a) Inexact -> Same {
            float vector: log10(a) => "log10(a)",
            complex: complex::log10(a) => "@log10(a)",
        }
        /// The natural logarithm of one plus the value, accurate near zero.
        Log1p "log1p" (a) Inexact -> Same {
            float vector: log1p(a) => "log1p(a)",
            complex: complex::log1p(a) => "@log1p(a)",
        }
        /// The logarithm of the sum of two values' exponentials, without undue overflow.
        Logaddexp "logaddexp" (a, b) Inexact -> Same {
            float vector: logaddexp(a, b) => "@logaddexp(a, b)",
        }
        /// The base-two logarithm of the sum of two powers of two, without undue overflow.
        Logaddexp2 "logaddexp2" (a, b) Inexact -> Same {
            float rare: real::logaddexp2(a, b) => "@logaddexp2(a, b)",
        }

        // Circular and hyperbolic functions, in radians.

        /// The sine.
        Sin "sin" (a) Inexact -> Same {
            float vector: sin(a) => "sin(a)",
            complex: complex::sin(a) => "@sin(a)",
        }
        /// The cosine.
        Cos "cos" (a) Inexact -> Same {
            float vector: cos(a) => "cos(a)",
            complex: complex::cos(a) => "@cos(a)",
        }
        /// The tangent.
        Tan "tan" (a) Inexact -> Same {
            float vector: tan(a) => "tan(a)",
            complex: complex::tan(a) => "@tan(a)",
        }
        /// The principal inverse sine.
        Asin "asin" (a) Inexact -> Same {
            float vector: asin(a) => "asin(a)",
            complex: complex::asin(a) => "@asin(a)",
        }
        /// The principal inverse cosine.
        Acos "acos" (a) Inexact -> Same {
            float vector: acos(a) => "acos(a)",
            complex: complex::acos(a) => "@acos(a)",
        }
        /// The principal inverse tangent.
        Atan "atan" (a) Inexact -> Same {
            float vector: atan(a) => "atan(a)",
            complex: complex::atan(a) => "@atan(a)",
        }
        /// The angle of the point whose ordinate is the first value and abscissa the second.
        Atan2 "atan2" (a, b) Inexact -> Same {
            float vector: atan2(a, b) => "atan2(a, b)",
        }
        /// The hyperbolic sine.
        Sinh "sinh" (a) Inexact -> Same {
            float vector: sinh(a) => "sinh(a)",
            complex: complex::sinh(a) => "@sinh(a)",
        }
        /// The hyperbolic cosine.
        Cosh "cosh" (a) Inexact -> Same {
            float vector: cosh(a) => "cosh(a)",
            complex: complex::cosh(a) => "@cosh(a)",
        }
        /// The hyperbolic tangent.
        Tanh "tanh" (a) Inexact -> Same {
            float vector: tanh(a) => "tanh(a)",
            complex: complex::tanh(a) => "@tanh(a)",
        }
        /// The principal inverse hyperbolic sine.
        Asinh "asinh" (a) Inexact -> Same {
            float vector: asinh(a) => "asinh(a)",
            complex: complex::asinh(a) => "@asinh(a)",
        }
        /// The principal inverse hyperbolic cosine.
        Acosh "acosh" (a) Inexact -> Same {
            float vector: acosh(a) => "acosh(a)",
            complex: complex::acosh(a) => "@acosh(a)",
        }
        /// The principal inverse hyperbolic tangent.
        Atanh "atanh" (a) Inexact -> Same {
            float vector: atanh(a) => "atanh(a)",
            complex: complex::atanh(a) => "@atanh(a)",
        }

        // Special functions.

        /// The error function.
        Erf "erf" (a) Inexact -> Same {
            float vector: erf(a) => "erf(a)",
        }
        /// One less the error function, accurate where that is small.
        Erfc "erfc" (a) Inexact -> Same {
            float vector: erfc(a) => "erfc(a)",
        }
        /// The natural logarithm of the magnitude of the gamma function.
        Lgamma "lgamma" (a) Inexact -> Same {
            float rare: real::lgamma(a) => "lgamma(a)",
        }
        /// The modified Bessel function of the first kind and order zero.
        I0 "i0" (a) Quotient -> Same {
            float rare: real::i0(a) => "@i0(a)",
        }
    } };
}
