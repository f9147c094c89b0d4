// A leaky rectifier on numbers stored as half.
kernel void half_relu(global const half *in, global half *out) {
    float4 x = vloada_half4(get_global_id(0), in);
    vstorea_half4(x < 0 ? x * 0.1f : x, get_global_id(0), out);
}
