// A sum of damped waves, with the hardware's own approximations.
kernel void waves(global const float *time, global float *height) {
    float t = time[get_global_id(0)], sum = 0;
    for (int k = 1; k <= 32; k++) {
        sum += native_divide(native_sin(0.1f * k * t) * native_exp(-0.05f * k * t), k + t);
    }
    height[get_global_id(0)] = sum;
}
