// Where each 64-bit key would go in a sorted table.
kernel void search(global const long *table, uint size, global const long *keys, global uint *out) {
    long key = keys[get_global_id(0)];
    uint low = 0, high = size;
    while (low < high) {
        uint middle = hadd(low, high);
        if (table[middle] < key) low = middle + 1;
        else high = middle;
    }
    out[get_global_id(0)] = low;
}
