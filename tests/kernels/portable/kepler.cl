// Solves Kepler's equation by Newton's method, in double precision.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void kepler(global const double *mean, double eccentricity, global double *eccentric) {
    double m = mean[get_global_id(0)], e = m;
    int steps = 6;
    do e -= (e - eccentricity * sin(e) - m) / (1 - eccentricity * cos(e));
    while (--steps);
    eccentric[get_global_id(0)] = e;
}
