// Stockham's Fourier transform of each run of 256 complex numbers.
typedef float2 complex_t;

static complex_t times(complex_t a, complex_t b) { return a.x * b + a.y * (complex_t)(-b.y, b.x); }

kernel void fft(global const complex_t *in, global complex_t *out) {
    local complex_t data[256];
    int id = get_local_id(0), base = get_group_id(0) * 256 + id;
    complex_t a = in[base], b = in[base + 128];
    for (int span = 1; span < 256; span *= 2) {
        int k = id & (span - 1);
        float cosine, sine = sincos(-M_PI_F * k / span, &cosine);
        b = times(b, (complex_t)(cosine, sine));
        barrier(CLK_LOCAL_MEM_FENCE);
        data[2 * id - k] = a + b;
        data[2 * id - k + span] = a - b;
        barrier(CLK_LOCAL_MEM_FENCE);
        a = data[id];
        b = data[id + 128];
    }
    out[base] = a;
    out[base + 128] = b;
}
