// Steps until each point escapes. Without contraction, every device counts the same.
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global ushort *steps, float pitch, int most) {
    float2 c = (float2)(get_global_id(0), get_global_id(1)) * pitch - (float2)(2, 1.5f), z = 0;
    int n = 0;
    for (; n < most && z.x * z.x + z.y * z.y <= 4; n++) {
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    }
    steps[get_global_id(1) * get_global_size(0) + get_global_id(0)] = n;
}
