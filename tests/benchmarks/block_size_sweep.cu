// Times the kernels of cases/*block_sizes.cu at every block size on the GPU at hand, and prints the
// recording that tests/library scores suggest_launch against: cases/h100/block_size_sweep.csv.
// A time is the median of 9 launches between two events, each after L2 has been filled with other data.
#include <warpgauge/cuda.h>

#include <algorithm>

#include "../cases/buffers.cuh"

__global__ void evict(const int4* other, int* never) {
  if (other[blockIdx.x * blockDim.x + threadIdx.x].x != 0) *never = 1;
}

template <class Launch>
float median_microseconds(Launch launch) {
  constexpr int kEvictedWords = 1 << 26;
  static int* const other = upload(std::vector<int>(kEvictedWords));
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::vector<float> times(9);
  for (float& time : times) {
    evict<<<kEvictedWords / 4 / 256, 256>>>(reinterpret_cast<int4*>(other), other);
    check(cudaEventRecord(start));
    launch();
    check(cudaEventRecord(stop));
    finish();
    check(cudaEventElapsedTime(&time, start, stop));
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  std::sort(times.begin(), times.end());
  return 1000 * times[times.size() / 2];
}

template <class Kernel, class... Arguments>
void sweep(const char* name, Kernel kernel, int items, Arguments... arguments) {
  warpgauge::KernelUsage usage;
  int grid = 0, drivers_block = 0;
  check(warpgauge::get_kernel_usage(usage, kernel));
  check(cudaOccupancyMaxPotentialBlockSize(&grid, &drivers_block, kernel));
  std::printf("%s,%d,%d,%d,%d,%u", name, items, usage.registers, usage.static_shared_bytes, drivers_block,
              warpgauge::suggest_launch(kernel, items).block);
  for (int block = 32; block <= usage.max_block; block += 32)
    std::printf(",%.2f", median_microseconds([&] { kernel<<<(items + block - 1) / block, block>>>(arguments...); }));
  std::printf("\n");
}

#define LAUNCH(kernel, ...) sweep(#kernel, kernel, __VA_ARGS__)
#define main launch_once
#include "../cases/block_sizes.cu"
#undef main
#define main sweep_more
#include "../cases/more_block_sizes.cu"
#undef main
#define main sweep_third
#include "../cases/third_block_sizes.cu"
#undef main

int main() {
  std::printf("kernel,items,registers,static_shared,driver,suggested");
  for (int block = 32; block <= 1024; block += 32) std::printf(",%d", block);
  std::printf("\n");
  float *a = random_reals(1 << 24), *b = random_reals(1 << 20, 2);
  LAUNCH(scale, 1 << 24, random_reals(1 << 24), 1 << 24);  // Its own, since the values grow to infinity.
  LAUNCH(few_long_threads, 20000, b, 20000);
  LAUNCH(row_dot, 8192, a, b, 8192, 2048);
  LAUNCH(uneven_warps, 1 << 22, a, 1 << 22);
  LAUNCH(polynomial, 150000, random_reals<double>(150000), 150000);
  LAUNCH(table_lookup, 1 << 22, b, a, 1 << 22);
  LAUNCH(ragged_warps, 1 << 21, a, 1 << 21);
  return sweep_more() + sweep_third();
}
