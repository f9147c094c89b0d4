// Prints the seconds that C takes to launch a kernel, and to launch one and record an event.

#include <algorithm>
#include <chrono>
#include <cstdio>

__global__ void put(int *p, int v) { p[threadIdx.x] = v; }

int main() {
    constexpr int rounds = 21, repeats = 2000;
    int *memory, last = 0;
    cudaStream_t stream;
    cudaEvent_t event;
    cudaMalloc(&memory, 128);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    for (const bool with_event : {false, true}) {
        double seconds[rounds];
        for (double &round : seconds) {
            const auto start = std::chrono::steady_clock::now();
            for (int turn = 1; turn <= repeats; turn++) {
                put<<<1, 32, 0, stream>>>(memory, turn);
                if (with_event) cudaEventRecord(event, stream);
            }
            cudaStreamSynchronize(stream);
            round = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        }
        std::sort(seconds, seconds + rounds);
        std::printf("%g\n", seconds[rounds / 2] / repeats);
    }
    cudaMemcpy(&last, memory, sizeof last, cudaMemcpyDeviceToHost);
    return last != repeats;
}
