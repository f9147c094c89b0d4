// The fewest bits by which each 128-bit fingerprint differs from any of a set.
kernel void hamming(global const ulong2 *prints, global const ulong2 *set, int count,
                    global uchar *fewest) {
    ulong2 own = prints[get_global_id(0)];
    int least = INT_MAX;
    for (int k = 0; k < count; k++) {
        int2 bits = convert_int2(popcount(own ^ set[k]));
        least = min(least, bits.x + bits.y);
    }
    fewest[get_global_id(0)] = least;
}
