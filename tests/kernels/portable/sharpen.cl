// A 3 x 3 filter of an RGBA image, with rounding and saturation.
constant float WEIGHTS[3][3] = {{0, -0.25f, 0}, {-0.25f, 2, -0.25f}, {0, -0.25f, 0}};

kernel void sharpen(global const uchar4 *in, global uchar4 *out) {
    int2 size = (int2)(get_global_size(0), get_global_size(1));
    int2 centre = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int y = 0; y < 3; y++) {
        for (int x = 0; x < 3; x++) {
            int2 p = clamp(centre + (int2)(x - 1, y - 1), (int2)(0), size - 1);
            sum += WEIGHTS[y][x] * convert_float4(in[p.y * size.x + p.x]);
        }
    }
    out[centre.y * size.x + centre.x] = convert_uchar4_sat_rte(sum);
}
