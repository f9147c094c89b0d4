// Random bits from the counter-based generator Philox 4x32 with ten rounds.
kernel void philox(global uint4 *out, uint seed) {
    const uint2 factors = (uint2)(0xD2511F53, 0xCD9E8D57), bumps = (uint2)(0x9E3779B9, 0xBB67AE85);
    uint4 state = (uint4)(get_global_id(0), 0, 0, 0);
    uint2 key = (uint2)(seed, 0);
    for (int round = 0; round < 10; round++, key += bumps) {
        uint2 high = mul_hi(state.even, factors), low = state.even * factors;
        state.even = high.yx ^ state.odd ^ key;
        state.odd = low.yx;
    }
    out[get_global_id(0)] = state;
}
