// A seventh batch of ordinary kernels: inference, video, fluids, statistics, text and sparse data.
#include <cuda_fp16.h>

#include "buffers.cuh"

__device__ int grid_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int grid_row() { return blockIdx.y * blockDim.y + threadIdx.y; }

__device__ float warp_total(float x) {
  for (int step = 16; step > 0; step /= 2) x += __shfl_xor_sync(~0U, x, step);
  return x;
}

__global__ void half_gemv(const __half2* matrix, const __half2* x, float* y, int pairs) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int k = threadIdx.x; k < pairs; k += 32) {
    const float2 m = __half22float2(matrix[row * pairs + k]), v = __half22float2(x[k]);
    sum += m.x * v.x + m.y * v.y;
  }
  sum = warp_total(sum);
  if (threadIdx.x == 0) y[row] = sum;
}

__global__ void row_argmax(const float* logits, int* best, int width) {
  __shared__ float values[256];
  __shared__ int places[256];
  float most = -1;
  int place = 0;
  for (int i = threadIdx.x; i < width; i += 256) {
    const float v = logits[blockIdx.x * width + i];
    place = v > most ? i : place, most = fmaxf(most, v);
  }
  values[threadIdx.x] = most, places[threadIdx.x] = place;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half && values[threadIdx.x + half] > values[threadIdx.x])
      values[threadIdx.x] = values[threadIdx.x + half], places[threadIdx.x] = places[threadIdx.x + half];
  }
  if (threadIdx.x == 0) best[blockIdx.x] = places[0];
}

__global__ void scale_channels(const float* in, const float* gain, const float* shift, float* out, int area,
                               int channels) {
  const int i = grid_thread(), c = i / area % channels;
  out[i] = fmaxf(in[i] * gain[c] + shift[c], 0);
}

__global__ void gelu_backward(const float2* in, const float2* gradient, float2* out) {
  const auto slope = [](float x) { return 0.5f * (1 + erff(0.7071f * x)) + 0.3989f * x * expf(-0.5f * x * x); };
  const float2 x = in[grid_thread()], g = gradient[grid_thread()];
  out[grid_thread()] = {g.x * slope(x.x), g.y * slope(x.y)};
}

__global__ void average_planes(const float* in, float* out, int area) {
  const int plane = grid_thread() / 32;
  float sum = 0;
  for (int i = threadIdx.x % 32; i < area; i += 32) sum += in[plane * area + i];
  sum = warp_total(sum);
  if (threadIdx.x % 32 == 0) out[plane] = sum / area;
}

__global__ void pointwise_conv(const float* in, const float* weights, float* out, int area, int inputs) {
  float sums[8] = {};
  for (int c = 0; c < inputs; ++c) {
    const float x = in[c * area + grid_thread()];
    for (int k = 0; k < 8; ++k) sums[k] += x * weights[c * 8 * gridDim.y + blockIdx.y * 8 + k];
  }
  for (int k = 0; k < 8; ++k) out[(blockIdx.y * 8 + k) * area + grid_thread()] = sums[k];
}

__global__ void winograd_input(const float* in, float* out, int side, int tiles) {
  const int tile = grid_thread(), x = tile % (side / 2) * 2, y = tile / (side / 2) * 2;
  float d[4][4];
  for (int k = 0; k < 16; ++k) d[k / 4][k % 4] = in[(y + k / 4) * side + x + k % 4];
  const auto mix = [](float& a, float& b, float& c, float& e) {
    const float first = a - c, second = b + c, third = c - b;
    e = b - e, a = first, b = second, c = third;
  };
  for (int k = 0; k < 4; ++k) mix(d[0][k], d[1][k], d[2][k], d[3][k]);
  for (auto& row : d) mix(row[0], row[1], row[2], row[3]);
  for (int k = 0; k < 16; ++k) out[k * tiles + tile] = d[k / 4][k % 4];
}

__global__ void dequantise_bytes(const char4* in, const float* scales, __half2* out) {
  const char4 q = in[grid_thread()];
  const float scale = scales[grid_thread() / 32];
  out[2 * grid_thread()] = __floats2half2_rn(q.x * scale, q.y * scale);
  out[2 * grid_thread() + 1] = __floats2half2_rn(q.z * scale, q.w * scale);
}

__global__ void data_copy_pages(const uint4* cache, const int* pages, uint4* out, int each) {
  for (int i = threadIdx.x; i < each; i += blockDim.x) out[blockIdx.x * each + i] = cache[pages[blockIdx.x] * each + i];
}

__global__ void blend_frames(const uchar4* top, const uchar4* below, uchar4* out, int width) {
  const int at = grid_row() * width + grid_thread();
  const uchar4 a = top[at], b = below[at];
  const auto mix = [&](int p, int q) { return (p * a.w + q * (255 - a.w)) / 255; };
  out[at] = make_uchar4(mix(a.x, b.x), mix(a.y, b.y), mix(a.z, b.z), 255);
}

__global__ void demosaic(const unsigned short* raw, float* planes, int width, int height) {
  const int x = grid_thread(), y = grid_row(), at = (y + 1) * width + x + 1;
  const float own = raw[at], across = (raw[at - 1] + raw[at + 1]) / 2.f,
              down = (raw[at - width] + raw[at + width]) / 2.f;
  const bool green = (x + y) % 2 == 0;
  planes[y * width + x] = green ? across : own;
  planes[(height + y) * width + x] = green ? own : (across + down) / 2;
  planes[(2 * height + y) * width + x] = green ? down : own - across;
}

__global__ void optical_flow_step(const float2* flow, const float4* slopes, float2* out, int width) {
  const int at = (grid_row() + 1) * width + grid_thread() + 1;
  const float2 l = flow[at - 1], r = flow[at + 1], u = flow[at - width], d = flow[at + width];
  const float4 s = slopes[at];
  const float x = (l.x + r.x + u.x + d.x) / 4, y = (l.y + r.y + u.y + d.y) / 4;
  const float miss = (s.x * x + s.y * y + s.z) / (0.2f + s.x * s.x + s.y * s.y);
  out[at] = {x - s.x * miss, y - s.y * miss};
}

__global__ void census_costs(const unsigned long long* left, const unsigned long long* right, unsigned char* costs) {
  const int pixel = blockIdx.x * blockDim.y + threadIdx.y;
  costs[pixel * 64 + threadIdx.x] = __popcll(left[pixel] ^ right[pixel + threadIdx.x]);
}

__global__ void template_scores(const float* image, const float* patch, float* scores, int n) {
  __shared__ float own[12][12];
  if (threadIdx.x < 12 && threadIdx.y < 12) own[threadIdx.y][threadIdx.x] = patch[threadIdx.y * 12 + threadIdx.x];
  __syncthreads();
  float sum = 0;
  for (int j = 0; j < 12; ++j)
    for (int i = 0; i < 12; ++i) {
      const float gap = image[(grid_row() + j) * n + grid_thread() + i] - own[j][i];
      sum += gap * gap;
    }
  scores[grid_row() * n + grid_thread()] = sum;
}

__global__ void shallow_water(const double* h, const double* flow, double* next_h, double* next_flow, int n) {
  const int i = grid_thread() + 1;
  if (i >= n - 1) return;
  const auto flux = [&](int k) { return flow[k] * flow[k] / (1 + h[k]) + 4.9 * h[k] * h[k]; };
  next_h[i] = (h[i - 1] + h[i + 1]) / 2 - 0.05 * (flow[i + 1] - flow[i - 1]);
  next_flow[i] = (flow[i - 1] + flow[i + 1]) / 2 - 0.05 * (flux(i + 1) - flux(i - 1));
}

__global__ void curl(const float* u, const float* v, const float* w, float* out, int side) {
  const int plane = side * side, at = (blockIdx.z + 1) * plane + grid_row() * side + grid_thread();
  const float x = w[at + side] - w[at - side] - v[at + plane] + v[at - plane];
  const float y = u[at + plane] - u[at - plane] - w[at + 1] + w[at - 1];
  const float z = v[at + 1] - v[at - 1] - u[at + side] + u[at - side];
  out[at] = sqrtf(x * x + y * y + z * z);
}

__global__ void conjugate_update(double* x, double* r, const double* p, const double* q, double step, int n) {
  for (int i = grid_thread(); i < n; i += gridDim.x * blockDim.x) x[i] += step * p[i], r[i] -= step * q[i];
}

__global__ void double_tiles(const double* a, const double* b, double* c, int n) {
  __shared__ double left[16][16], right[16][16];
  double sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[threadIdx.y][threadIdx.x] = a[grid_row() * n + start + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + grid_thread()];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  c[grid_row() * n + grid_thread()] = sum;
}

__global__ void rotate_vectors(const float4* turns, const float* in, float* out, int n) {
  const int i = grid_thread();
  const float4 q = turns[i];
  const float x = in[i], y = in[n + i], z = in[2 * n + i];
  const float a = 2 * (q.y * z - q.z * y), b = 2 * (q.z * x - q.x * z), c = 2 * (q.x * y - q.y * x);
  out[i] = x + q.w * a + q.y * c - q.z * b;
  out[n + i] = y + q.w * b + q.z * a - q.x * c;
  out[2 * n + i] = z + q.w * c + q.x * b - q.y * a;
}

__global__ void kernel_density(const float* samples, float* density, int count) {
  const float x = grid_thread() * 1e-5f;
  float sum = 0;
  for (int k = 0; k < count; ++k) sum += __expf(-200 * (x - samples[k]) * (x - samples[k]));
  density[grid_thread()] = sum;
}

__global__ void quarter_circle(unsigned* inside, int throws) {
  unsigned state = grid_thread() * 2654435761U + 1, hits = 0;
  const auto draw = [&] { return (state ^= state << 13, state ^= state >> 17, state ^= state << 5) * 2.3283e-10f; };
  for (int k = 0; k < throws; ++k) {
    const float x = draw(), y = draw();
    hits += x * x + y * y < 1;
  }
  hits = __reduce_add_sync(~0U, hits);
  if (threadIdx.x % 32 == 0) atomicAdd(inside, hits);
}

__global__ void column_variance(const float* table, float* out, int rows, int columns) {
  __shared__ float sums[16][33], squares[16][33];
  float sum = 0, square = 0;
  for (int r = threadIdx.y; r < rows; r += 16) {
    const float v = table[r * columns + grid_thread()];
    sum += v, square += v * v;
  }
  sums[threadIdx.y][threadIdx.x] = sum, squares[threadIdx.y][threadIdx.x] = square;
  __syncthreads();
  if (threadIdx.y > 0) return;
  for (int k = 1; k < 16; ++k) sum += sums[k][threadIdx.x], square += squares[k][threadIdx.x];
  out[grid_thread()] = square / rows - sum * sum / rows / rows;
}

__global__ void bond_values(const double* rates, double* values, int coupons) {
  const double rate = 0.1 * rates[grid_thread()];
  double sum = 0;
  for (int k = 1; k <= coupons; ++k) sum += 2.5 * exp(-0.5 * rate * k);
  values[grid_thread()] = sum;
}

__global__ void viterbi_step(const float* before, const float* moves, float* after) {
  __shared__ float scores[128];
  scores[threadIdx.x] = before[grid_thread()];
  __syncthreads();
  float best = 0;
  for (int from = 0; from < 128; ++from) best = fmaxf(best, scores[from] + moves[from * 128 + threadIdx.x]);
  after[grid_thread()] = best;
}

__global__ void base64_encode(const unsigned char* in, uchar4* out) {
  const unsigned char* p = in + 3 * grid_thread();
  const int bits = p[0] << 16 | p[1] << 8 | p[2];
  const auto letter = [](int v) { return v + (v < 26 ? 65 : v < 52 ? 71 : v < 62 ? -4 : -19); };
  out[grid_thread()] =
      make_uchar4(letter(bits >> 18), letter(bits >> 12 & 63), letter(bits >> 6 & 63), letter(bits & 63));
}

__global__ void hash_records(const unsigned* records, unsigned* hashes, int words) {
  unsigned h = 0;
  for (int k = 0; k < words; ++k) {
    const unsigned word = records[grid_thread() * words + k] * 0xcc9e2d51U;
    h ^= __funnelshift_l(word, word, 15) * 0x1b873593U;
    h = __funnelshift_l(h, h, 13) * 5 + 0xe6546b64U;
  }
  hashes[grid_thread()] = h;
}

__global__ void data_mark_run_starts(const int* keys, unsigned* marks) {
  const unsigned starts = __ballot_sync(~0U, keys[grid_thread() + 1] != keys[grid_thread()]);
  if (threadIdx.x % 32 == 0) marks[grid_thread() / 32] = starts;
}

__global__ void data_bloom_lookup(const int* keys, const unsigned* filter, unsigned char* found, unsigned mask) {
  unsigned h = keys[grid_thread()], all = 1;
  for (int k = 0; k < 3; ++k) h = (h ^ h >> 15) * 2246822519U, all &= filter[h >> 5 & mask] >> h % 32;
  found[grid_thread()] = all;
}

__global__ void data_block_sparse_product(const float* blocks, const int* columns, const float* x, float* y, int each) {
  const int row = grid_thread() / 32, lane = threadIdx.x % 32;
  float sum = 0;
  for (int k = row * each; k < (row + 1) * each; ++k) sum += blocks[k * 32 + lane] * x[columns[k] * 4 + lane % 4];
  sum += __shfl_xor_sync(~0U, sum, 1), sum += __shfl_xor_sync(~0U, sum, 2);
  if (lane % 4 == 0) y[row * 8 + lane / 4] = sum;
}

__global__ void data_edge_scores(const int2* edges, const float* features, float* scores) {
  const int2 edge = edges[grid_thread() / 32];
  float sum = 0;
  for (int k = threadIdx.x % 32; k < 96; k += 32) sum += features[edge.x * 96 + k] * features[edge.y * 96 + k];
  sum = warp_total(sum);
  if (threadIdx.x % 32 == 0) scores[grid_thread() / 32] = sum;
}

__global__ void data_tone_curve(const float* in, const float* curve, float* out, int n) {
  for (int i = grid_thread(); i < n; i += gridDim.x * blockDim.x) {
    const float t = in[i] * 1023;
    out[i] = curve[int(t)] + (t - int(t)) * (curve[int(t) + 1] - curve[int(t)]);
  }
}

__global__ void data_lowest_bids(const int* items, const int* bids, int* lowest) {
  atomicMin(&lowest[items[grid_thread()]], bids[grid_thread()]);
}

int main() {
  constexpr int kMillion = 1 << 20;
  float *a = random_reals(32 * kMillion), *b = random_reals(16 * kMillion, 2), *c = random_reals(16 * kMillion, 3),
        *out;
  check(cudaMalloc(&out, 32 * kMillion * sizeof(float)));
  check(cudaMemset(out, 0, 32 * kMillion * sizeof(float)));
  double* doubles = random_reals<double>(16 * kMillion);
  const auto as = [](auto type, void* data) { return static_cast<decltype(type)*>(data); };
  int *keys = random_ints(8 * kMillion, 50'000), *pages = random_ints(kMillion, 4000),
      *bits = random_ints(8 * kMillion, 1 << 30);
  using Byte = unsigned char;
  using Short = unsigned short;
  data_copy_pages<<<2000, 256>>>(as(uint4{}, a), pages, as(uint4{}, out), 2048);
  data_mark_run_starts<<<30000, 256>>>(keys, as(0U, out));
  data_bloom_lookup<<<8192, 256>>>(bits, as(0U, b), as(Byte{}, out), (1 << 18) - 1);
  data_block_sparse_product<<<6000, 128>>>(a, keys, b, out, 28);
  data_edge_scores<<<40000, 256>>>(as(int2{}, keys), a, out);
  data_tone_curve<<<4224, 128>>>(b, c, out, 12 * kMillion);
  data_lowest_bids<<<6000, 512>>>(keys, bits, as(0, out));
  half_gemv<<<2048, dim3(32, 4)>>>(as(__half2{}, a), as(__half2{}, b), out, 2560);
  row_argmax<<<2048, 256>>>(a, as(0, out), 10000);
  scale_channels<<<50176, 256>>>(a, b, c, out, 56 * 56, 128);
  gelu_backward<<<12288, 512>>>(as(float2{}, a), as(float2{}, b), as(float2{}, out));
  average_planes<<<12288, 256>>>(a, out, 196);
  pointwise_conv<<<dim3(392, 16), 128>>>(a, b, out, 50176, 96);
  winograd_input<<<8192, 128>>>(b, out, 2048, kMillion);
  dequantise_bytes<<<32768, 256>>>(as(char4{}, bits), b, as(__half2{}, out));
  blend_frames<<<dim3(240, 135), dim3(16, 16)>>>(as(uchar4{}, bits), as(uchar4{}, b), as(uchar4{}, out), 3840);
  demosaic<<<dim3(100, 600), dim3(32, 4)>>>(as(Short{}, bits), out, 3200, 2400);
  optical_flow_step<<<dim3(80, 240), dim3(32, 6)>>>(as(float2{}, b), as(float4{}, a), as(float2{}, out), 2560);
  census_costs<<<38400, dim3(64, 8)>>>(as(0ULL, bits), as(0ULL, b), as(Byte{}, out));
  template_scores<<<dim3(80, 80), dim3(16, 16)>>>(b, c, out, 1280);
  shallow_water<<<15625, 256>>>(doubles, doubles + 8 * kMillion, as(0.0, out), as(0.0, out) + 8 * kMillion, 4'000'000);
  curl<<<dim3(3, 48, 190), dim3(64, 4)>>>(a, b, c, out, 192);
  conjugate_update<<<528, 1024>>>(as(0.0, out), as(0.0, out) + 4 * kMillion, doubles, doubles + 4 * kMillion, 0.1,
                                  3'000'000);
  double_tiles<<<dim3(48, 48), dim3(16, 16)>>>(doubles, doubles + kMillion, as(0.0, out), 768);
  rotate_vectors<<<10000, 192>>>(as(float4{}, a), b, out, 1'920'000);
  kernel_density<<<400, 256>>>(b, out, 2000);
  quarter_circle<<<2048, 256>>>(as(0U, out), 200);
  column_variance<<<128, dim3(32, 16)>>>(a, out, 4000, 4096);
  bond_values<<<4000, 128>>>(doubles, as(0.0, out), 40);
  viterbi_step<<<10000, 128>>>(b, c, out);
  base64_encode<<<10000, 1024>>>(as(Byte{}, bits), as(uchar4{}, out));
  hash_records<<<2400, 256>>>(as(0U, bits), as(0U, out), 12);
  return finish();
}
