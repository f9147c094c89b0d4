// The ChaCha20 block function, on rows of its state.
#define MIX(a, b, d, bits) a += b, d = rotate(d ^ a, (uint4)(bits))
#define ROUND(a, b, c, d) MIX(a, b, d, 16), MIX(c, d, b, 12), MIX(a, b, d, 8), MIX(c, d, b, 7)

kernel void chacha(global const uint16 *in, global uint16 *out) {
    uint16 start = in[get_global_id(0)];
    uint4 a = start.lo.lo, b = start.s4567, c = start.hi.lo, d = start.scdef;
    for (int i = 0; i < 10; i++) {
        ROUND(a, b, c, d);
        ROUND(a, b.yzwx, c.zwxy, d.wxyz);
    }
    out[get_global_id(0)] = start + (uint16)(a, b, c, d);
}
