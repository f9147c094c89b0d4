// The seven-point Laplacian of a volume whose edges repeat.
#define AT(x, y, z) in[((z) * size.s1 + (y)) * size.s0 + (x)]

kernel void stencil(global const float *restrict in, global float *restrict out) {
    int3 size = (int3)(get_global_size(0), get_global_size(1), get_global_size(2));
    int3 p = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
    int3 lo = max(p - 1, 0), hi = min(p + 1, size - 1);
    out[(p.z * size.y + p.y) * size.x + p.x] =
        AT(lo.x, p.y, p.z) + AT(hi.x, p.y, p.z) + AT(p.x, lo.y, p.z) + AT(p.x, hi.y, p.z) +
        AT(p.x, p.y, lo.z) + AT(p.x, p.y, hi.z) - 6 * AT(p.x, p.y, p.z);
}
