// A generation of the game of life on a torus whose sides are powers of two.
enum State { DEAD, ALIVE };

kernel void life(global const uchar *restrict now, global uchar *restrict next) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1), block = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            block += now[((y + dy) & (height - 1)) * width + ((x + dx) & (width - 1))];
    enum State state = DEAD;
    switch (block) {
        case 3: state = ALIVE; break;
        case 4: state = now[y * width + x]; break;
    }
    next[y * width + x] = state;
}
