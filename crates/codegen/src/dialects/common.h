typedef signed char i8;
typedef short i16;
typedef int i32;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef struct { float x, y; } c64;
#if FP64
typedef struct { double x, y; } c128;
#endif
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < count; i++)
#define AT(type, address) ((GLOBAL type *)(address))
// Gives the work-item its place on a plane, or ends it.
#if CPU
#define PLACE(x, y, width, height) const i64 x = ITEM, y = ITEM_Y; if (x >= width || y >= height) return
#else
#define PLACE(x, y, width, height) const i64 y = ITEM / width, x = ITEM - y * width; if (y >= height) return
#endif
