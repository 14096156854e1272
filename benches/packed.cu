// The two jobs in CUDA, on one bit a cell: what cuda_kernels.py times beside bitsweep.
//
// A row is `across` words, with its first cell in the lowest bit and empty cells after its last.
// Each thread walks ROWS rows down one column of words, and keeps the rows above in registers.
// A launch covers the rows from `top` to `bottom`.

// Sixteen cells, as the bits of each cell's left, own and right column.
struct Row {
    unsigned left, own, right;
};

__device__ Row load_row(const unsigned short* bits, int across, int height, int x, int y) {
    if (y < 0 || y >= height) return {0, 0, 0};
    const unsigned short* word = bits + (size_t)y * across + x;
    unsigned own = word[0];
    unsigned before = x > 0 ? word[-1] : 0, after = x + 1 < across ? word[1] : 0;
    return {own << 1 | before >> 15, own, own >> 1 | after << 15};
}

// The carry of a full adder. With the sum, a ^ b ^ c, each is one LOP3 instruction.
__device__ unsigned carry(unsigned a, unsigned b, unsigned c) {
    return (a & b) | (c & (a | b));
}

// Four bits from `first` on, each in the lowest bit of a byte.
__device__ unsigned spread(unsigned plane, int first) {
    return ((plane >> first & 15) * 0x00204081u) & 0x01010101u;
}

// A thread's sixteen counts are one 16-byte store, so a warp writes 512 bytes in a row.
extern "C" __global__ void count(const unsigned short* __restrict__ bits, int across, int height,
                                 int top, int bottom, uint4* __restrict__ counts) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, first = top + blockIdx.y * ROWS;
    if (x >= across) return;
    Row above = load_row(bits, across, height, x, first - 1);
    Row here = load_row(bits, across, height, x, first);
#pragma unroll
    for (int y = first; y < first + ROWS; y++) {
        if (y >= bottom) break;
        Row below = load_row(bits, across, height, x, y + 1);
        // Each row's neighbours add up to a two-bit number, and the three numbers to four planes.
        unsigned a1 = above.left ^ above.own ^ above.right, a2 = carry(above.left, above.own, above.right);
        unsigned b1 = below.left ^ below.own ^ below.right, b2 = carry(below.left, below.own, below.right);
        unsigned h1 = here.left ^ here.right, h2 = here.left & here.right;
        unsigned ones = a1 ^ b1 ^ h1, two = carry(a1, b1, h1);
        unsigned other_two = a2 ^ b2 ^ h2, four = carry(a2, b2, h2);
        unsigned twos = two ^ other_two, other_four = two & other_two;
        unsigned fours = four ^ other_four, eights = four & other_four;
        unsigned bytes[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            bytes[i] = spread(ones, 4 * i) | spread(twos, 4 * i) << 1 | spread(fours, 4 * i) << 2 |
                       spread(eights, 4 * i) << 3;
        }
        counts[(size_t)y * across + x] = make_uint4(bytes[0], bytes[1], bytes[2], bytes[3]);
        above = here, here = below;
    }
}

// Of 128 cells, those that are set and have a set cell on their right.
__device__ uint4 load_pairs(const uint4* bits, int across, int x, int y) {
    const uint4* word = bits + (size_t)y * across + x;
    uint4 own = word[0];
    unsigned after = x + 1 < across ? word[1].x : 0;
    return make_uint4(own.x & __funnelshift_r(own.x, own.y, 1), own.y & __funnelshift_r(own.y, own.z, 1),
                      own.z & __funnelshift_r(own.z, own.w, 1), own.w & __funnelshift_r(own.w, after, 1));
}

extern "C" __global__ void squares(const uint4* __restrict__ bits, int across, int height, int top,
                                   int bottom, unsigned long long* total) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, first = top + blockIdx.y * ROWS;
    unsigned found = 0;
    // Threads beyond the row stay, since the whole warp takes part in the sum.
    if (x < across) {
        uint4 above = load_pairs(bits, across, x, first);
#pragma unroll
        for (int y = first; y < first + ROWS; y++) {
            if (y >= bottom || y + 1 >= height) break;
            uint4 below = load_pairs(bits, across, x, y + 1);
            found += __popc(above.x & below.x) + __popc(above.y & below.y) +
                     __popc(above.z & below.z) + __popc(above.w & below.w);
            above = below;
        }
    }
    for (int lanes = 16; lanes > 0; lanes /= 2) found += __shfl_down_sync(~0u, found, lanes);
    if (threadIdx.x % 32 == 0) atomicAdd(total, (unsigned long long)found);
}
