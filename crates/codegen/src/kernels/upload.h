typedef struct { u64 words[BLOCK]; } Words;

KERNEL(1) void upload(GLOBAL Words *to, Words p) { *to = p; }
