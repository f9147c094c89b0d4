// The prices of European calls and puts. The market is a structure passed by value.
typedef struct { float rate, volatility; } Market;

float normal(float x) { return 0.5f * erfc(-x * M_SQRT1_2_F); }

kernel void black_scholes(global const float *spot, global const float *strike,
                          global const float *years, Market market, global float2 *prices) {
    size_t i = get_global_id(0);
    float s = spot[i], k = strike[i], t = years[i], spread = market.volatility * sqrt(t);
    float d = (log(s / k) + market.rate * t) / spread + spread / 2;
    float discounted = k * exp(-market.rate * t);
    float call = s * normal(d) - discounted * normal(d - spread);
    prices[i] = (float2)(call, call - s + discounted);
}
