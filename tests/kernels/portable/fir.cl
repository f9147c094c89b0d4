// A filter of 32 taps over a window that the group copies in.
enum { TAPS = 32, GROUP = 128 };

kernel void fir(global const float *signal, constant float *taps, global float *out) {
    local float window[GROUP + TAPS - 1];
    event_t copied = async_work_group_copy(window, signal + get_group_id(0) * GROUP,
                                           sizeof window / sizeof *window, 0);
    wait_group_events(1, &copied);
    float sum = 0;
    for (int k = 0; k < TAPS; k++) sum = fma(taps[k], window[get_local_id(0) + k], sum);
    out[get_global_id(0)] = sum;
}
