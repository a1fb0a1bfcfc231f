// A sixth batch of ordinary kernels: training, signal processing, solvers, geometry and databases.
#include <cuda_bf16.h>

#include "buffers.cuh"

__device__ int grid_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int grid_row() { return blockIdx.y * blockDim.y + threadIdx.y; }

__device__ float warp_total(float x) {
  for (int step = 16; step > 0; step /= 2) x += __shfl_xor_sync(~0U, x, step);
  return x;
}

__device__ float block_total(float x) {
  __shared__ float parts[32];
  x = warp_total(x);
  __syncthreads();
  if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = x;
  __syncthreads();
  return warp_total(threadIdx.x % 32 < blockDim.x / 32 ? parts[threadIdx.x % 32] : 0);
}

__global__ void dropout_residual(const float4* in, const float4* residual, float4* out, uchar4* kept) {
  unsigned h = grid_thread() * 2654435761U;
  h = (h ^ h >> 15) * 2246822519U, h ^= h >> 13;
  const uchar4 keep = make_uchar4((h & 255) > 25, (h >> 8 & 255) > 25, (h >> 16 & 255) > 25, h >> 24 > 25);
  const float4 x = in[grid_thread()], r = residual[grid_thread()];
  out[grid_thread()] = {r.x + keep.x * x.x, r.y + keep.y * x.y, r.z + keep.z * x.z, r.w + keep.w * x.w};
  kept[grid_thread()] = keep;
}

__global__ void softmax_backward(const float* shares, const float* gradient, float* out, int width) {
  const int row = blockIdx.x * width;
  float dot = 0;
  for (int i = threadIdx.x; i < width; i += blockDim.x) dot += shares[row + i] * gradient[row + i];
  dot = block_total(dot);
  for (int i = threadIdx.x; i < width; i += blockDim.x) out[row + i] = shares[row + i] * (gradient[row + i] - dot);
}

__global__ void quantise_rows(const float* in, signed char* out, float* scales, int width) {
  const int row = grid_thread() / 32, lane = threadIdx.x % 32;
  float most = 1e-6f;
  for (int i = lane; i < width; i += 32) most = fmaxf(most, fabsf(in[row * width + i]));
  for (int step = 16; step > 0; step /= 2) most = fmaxf(most, __shfl_xor_sync(~0U, most, step));
  const float scale = __fdividef(127, most);
  for (int i = lane; i < width; i += 32) out[row * width + i] = __float2int_rn(in[row * width + i] * scale);
  if (lane == 0) scales[row] = most;
}

__global__ void split_heads(const __nv_bfloat16* packed, __nv_bfloat16* q, __nv_bfloat16* k, int tokens, int heads) {
  const int i = grid_thread(), feature = i % 64, token = i / 64 % tokens, head = i / 64 / tokens % heads;
  const int from = ((i / 64 / tokens / heads * tokens + token) * 2 * heads + head) * 64 + feature;
  q[i] = packed[from], k[i] = packed[from + heads * 64];
}

__global__ void upsample_bilinear(const float* in, float* out, int side) {
  const int x = grid_thread(), y = grid_row();
  const float u = x * 0.4999f, v = y * 0.4999f, du = u - int(u), dv = v - int(v);
  const float* p = in + (blockIdx.z * side + int(v)) * side + int(u);
  out[(blockIdx.z * 2 * side + y) * 2 * side + x] =
      (1 - dv) * (p[0] + du * (p[1] - p[0])) + dv * (p[side] + du * (p[side + 1] - p[side]));
}

__global__ void causal_conv1d(const float* in, const float* taps, float* out, int channels, int steps) {
  const int c = grid_thread(), first = blockIdx.y * steps;
  float w[4], x[4] = {};
  for (int k = 0; k < 4; ++k) w[k] = taps[k * channels + c];
  for (int t = first; t < first + steps; ++t) {
    x[0] = x[1], x[1] = x[2], x[2] = x[3], x[3] = in[t * channels + c];
    const float y = w[0] * x[0] + w[1] * x[1] + w[2] * x[2] + w[3] * x[3];
    out[t * channels + c] = __fdividef(y, 1 + __expf(-y));
  }
}

__global__ void lstm_gates(const float* gates, float* cell, float* hidden, int width) {
  const int i = grid_thread(), at = i / width * 4 * width + i % width;
  const auto gate = [&](int k) { return __fdividef(1, 1 + __expf(-gates[at + k * width])); };
  const float c = cell[i] = gate(0) * cell[i] + gate(1) * (2 * gate(2) - 1);
  hidden[i] = gate(3) * tanhf(c);
}

__global__ void byte_gemm(const int* a, const int* b, int* c, int n, int words) {
  __shared__ int left[32][17], right[32][17];
  const int x = threadIdx.x, y = threadIdx.y;
  int sums[2][2] = {};
  for (int start = 0; start < words; start += 16) {
    for (int i = 0; i < 2; ++i) {
      left[y + 16 * i][x] = a[(blockIdx.y * 32 + y + 16 * i) * words + start + x];
      right[y + 16 * i][x] = b[(blockIdx.x * 32 + y + 16 * i) * words + start + x];
    }
    __syncthreads();
    for (int k = 0; k < 16; ++k)
      for (int i = 0; i < 4; ++i)
        sums[i / 2][i % 2] = __dp4a(left[y + i / 2 * 16][k], right[x + i % 2 * 16][k], sums[i / 2][i % 2]);
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    c[(blockIdx.y * 32 + y + i / 2 * 16) * n + blockIdx.x * 32 + x + i % 2 * 16] = sums[i / 2][i % 2];
}

__global__ void pairwise_distances(const float* points, float* out, int n, int features) {
  const int x = grid_thread(), y = grid_row();
  float sum = 0;
  for (int k = 0; k < features; ++k) sum += fabsf(points[k * n + x] - points[k * n + y]);
  out[y * n + x] = sum;
}

__global__ void box_overlaps(const float4* boxes, unsigned long long* masks) {
  __shared__ float4 others[64];
  others[threadIdx.x] = boxes[grid_thread()];
  __syncthreads();
  const float4 a = boxes[blockIdx.y * 64 + threadIdx.x];
  unsigned long long mask = 0;
  for (int k = 0; k < 64; ++k) {
    const float4 b = others[k];
    const float common = fmaxf(fminf(a.x + a.z, b.x + b.z) - fmaxf(a.x, b.x), 0) *
                         fmaxf(fminf(a.y + a.w, b.y + b.w) - fmaxf(a.y, b.y), 0);
    mask |= static_cast<unsigned long long>(3 * common > a.z * a.w + b.z * b.w) << k;
  }
  masks[(blockIdx.y * 64 + threadIdx.x) * gridDim.x + blockIdx.x] = mask;
}

__global__ void complex_mixer(const float2* in, float2* out, float rate) {
  float s, c;
  sincospif(rate * (grid_thread() & 65535), &s, &c);
  const float2 x = in[grid_thread()];
  out[grid_thread()] = {x.x * c - x.y * s, x.x * s + x.y * c};
}

__global__ void beamform(const float2* samples, const float2* weights, float* power, int antennas, int times) {
  float2 sum{};
  for (int k = 0; k < antennas; ++k) {
    const float2 x = samples[k * times + grid_thread()], w = weights[blockIdx.y * antennas + k];
    sum.x += x.x * w.x - x.y * w.y, sum.y += x.x * w.y + x.y * w.x;
  }
  power[blockIdx.y * times + grid_thread()] = sum.x * sum.x + sum.y * sum.y;
}

__global__ void haar_level(const float2* in, float* out, int half) {
  const int x = grid_thread(), y = grid_row();
  const float2 a = in[2 * y * half + x], b = in[(2 * y + 1) * half + x];
  out[y * 2 * half + x] = a.x + a.y + b.x + b.y, out[y * 2 * half + half + x] = a.x - a.y + b.x - b.y;
  out[(y + half) * 2 * half + x] = a.x + a.y - b.x - b.y;
  out[(y + half) * 2 * half + half + x] = a.x - a.y - b.x + b.y;
}

__global__ void yuv_to_rgba(const unsigned char* luma, const uchar2* chroma, uchar4* out, int width) {
  const int x = grid_thread(), y = grid_row();
  const uchar2 c = chroma[y / 2 * (width / 2) + x / 2];
  const float l = luma[y * width + x], u = c.x - 128.f, v = c.y - 128.f;
  const auto byte = [](float value) { return static_cast<unsigned char>(fminf(fmaxf(value, 0), 255)); };
  out[y * width + x] = make_uchar4(byte(l + 1.4f * v), byte(l - 0.34f * u - 0.71f * v), byte(l + 1.77f * u), 255);
}

__global__ void corner_response(const float* in, float* out, int n) {
  __shared__ float tile[20][36];
  for (int i = threadIdx.y * 32 + threadIdx.x; i < 20 * 36; i += 512)
    tile[i / 36][i % 36] = in[(blockIdx.y * 16 + i / 36) * n + blockIdx.x * 32 + i % 36];
  __syncthreads();
  float xx = 0, xy = 0, yy = 0;
  for (int k = 0; k < 9; ++k) {
    const int x = threadIdx.x + 1 + k % 3, y = threadIdx.y + 1 + k / 3;
    const float dx = tile[y][x + 1] - tile[y][x - 1], dy = tile[y + 1][x] - tile[y - 1][x];
    xx += dx * dx, xy += dx * dy, yy += dy * dy;
  }
  out[grid_row() * n + grid_thread()] = xx * yy - xy * xy - 0.04f * (xx + yy) * (xx + yy);
}

__global__ void erode_columns(const unsigned short* in, unsigned short* out, int n, int reach) {
  unsigned short least = 65535;
  for (int k = 0; k <= 2 * reach; ++k) least = min(least, in[(grid_row() + k) * n + grid_thread()]);
  out[grid_row() * n + grid_thread()] = least;
}

__global__ void reaction_diffusion(const float2* in, float2* out, int n) {
  const int x = grid_thread(), y = grid_row();
  const auto at = [&](int dx, int dy) { return in[(y + dy + n) % n * n + (x + dx + n) % n]; };
  const float2 c = at(0, 0), l = at(-1, 0), r = at(1, 0), u = at(0, -1), d = at(0, 1);
  const float turned = c.x * c.y * c.y;
  out[y * n + x] = {c.x + 0.2f * (l.x + r.x + u.x + d.x - 4 * c.x) - turned + 0.03f * (1 - c.x),
                    c.y + 0.1f * (l.y + r.y + u.y + d.y - 4 * c.y) + turned - 0.09f * c.y};
}

__global__ void banded_product(const double* bands, const double* x, double* y, int n, int side) {
  const int i = grid_thread(), offsets[] = {-side * side, -side, -1, 0, 1, side, side * side};
  double sum = 0;
  for (int k = 0; k < 7; ++k)
    if (i + offsets[k] >= 0 && i + offsets[k] < n) sum += bands[k * n + i] * x[i + offsets[k]];
  y[i] = sum;
}

__global__ void rank_one_update(double* matrix, int n, int pivot) {
  const int x = grid_thread(), y = grid_row();
  if (x > pivot && y > pivot) matrix[y * n + x] -= matrix[y * n + pivot] * matrix[pivot * n + x];
}

__global__ void spectral_gradient(const double* values, const double* weights, double* out) {
  __shared__ double d[8][8], u[8][8][8];
  const int i = threadIdx.x, j = threadIdx.y, k = threadIdx.z, at = blockIdx.x * 512 + k * 64 + j * 8 + i;
  if (k == 0) d[j][i] = weights[j * 8 + i];
  u[k][j][i] = values[at];
  __syncthreads();
  double r = 0, s = 0, t = 0;
  for (int l = 0; l < 8; ++l) r += d[l][i] * u[k][j][l], s += d[l][j] * u[k][l][i], t += d[l][k] * u[l][j][i];
  out[at] = r * r + s * s + t * t;
}

__global__ void kepler_orbits(const double* anomaly, double* out, int rounds) {
  const double mean = 3 * anomaly[grid_thread()];
  double e = mean;
  for (int round = 0; round < rounds; ++round) e -= (e - 0.3 * sin(e) - mean) / (1 - 0.3 * cos(e));
  out[grid_thread()] = e;
}

__global__ void ising_sweep(signed char* spins, const signed char* others, const float* chance, int n) {
  const int x = grid_thread(), y = blockIdx.y, at = y * n + x;
  const int around =
      others[at] + others[y * n + (x + 1) % n] + others[(y + 1) % n * n + x] + others[(y + n - 1) % n * n + x];
  spins[at] = chance[at] < __expf(-0.01f * around * spins[at]) ? -spins[at] : spins[at];
}

__global__ void ray_spheres(const float4* spheres, float* depth, int n, int count) {
  const float x = grid_thread() / float(n) - 0.5f, y = grid_row() / float(n) - 0.5f, scale = rsqrtf(x * x + y * y + 1);
  float nearest = 1e9f;
  for (int k = 0; k < count; ++k) {
    const float4 s = spheres[k];
    const float along = (x * s.x + y * s.y + s.z) * scale;
    const float inside = along * along - (s.x * s.x + s.y * s.y + s.z * s.z) + 0.01f * s.w;
    nearest = fminf(nearest, along - inside * rsqrtf(inside));
  }
  depth[grid_row() * n + grid_thread()] = nearest;
}

__global__ void data_skin_vertices(const float4* places, const int* bones, const float4* poses, float4* out) {
  const float4 p = places[grid_thread()];
  float moved[3] = {};
  for (int k = 0; k < 2; ++k)
    for (int row = 0; row < 3; ++row) {
      const float4 m = poses[bones[2 * grid_thread() + k] * 3 + row];
      moved[row] += (k ? p.w : 1 - p.w) * (m.x * p.x + m.y * p.y + m.z * p.z + m.w);
    }
  out[grid_thread()] = {moved[0], moved[1], moved[2], 1};
}

__global__ void morton_codes(const float3* places, unsigned* codes) {
  const auto spread = [](float x) {
    unsigned v = fminf(x * 1024, 1023);
    v = v * 0x10001U & 0xff0000ffU, v = v * 0x101U & 0x0f00f00fU, v = v * 0x11U & 0xc30c30c3U;
    return v * 5 & 0x49249249U;
  };
  const float3 p = places[grid_thread()];
  codes[grid_thread()] = spread(p.x) * 4 + spread(p.y) * 2 + spread(p.z);
}

__global__ void data_filtered_revenue(const int* day, const float* price, const float* discount, float* total, int n) {
  float sum = 0;
  for (int i = grid_thread(); i < n; i += gridDim.x * blockDim.x)
    if (day[i] < 60) sum += price[i] * discount[i];
  sum = block_total(sum);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

__global__ void data_group_totals(const int* keys, const float* values, float* totals) {
  atomicAdd(&totals[keys[grid_thread()]], values[grid_thread()]);
}

__global__ void data_decode_dictionary(const int* codes, const double* dictionary, double* out, int n) {
  for (int i = grid_thread(); i < n; i += gridDim.x * blockDim.x) out[i] = dictionary[codes[i]];
}

__global__ void data_neighbour_means(const int* neighbours, const float4* features, float4* out, int degree) {
  const int node = blockIdx.x * blockDim.y + threadIdx.y;
  float4 sum{};
  for (int k = 0; k < degree; ++k) {
    const float4 f = features[neighbours[node * degree + k] * 16 + threadIdx.x];
    sum = {sum.x + f.x, sum.y + f.y, sum.z + f.z, sum.w + f.w};
  }
  out[node * 16 + threadIdx.x] = sum;
}

__global__ void data_forest_votes(const int* tests, const float* limits, const float* rows, float* votes, int trees) {
  float sum = 0;
  for (int tree = 0; tree < trees; ++tree) {
    int node = 1;
    for (int depth = 0; depth < 6; ++depth)
      node = 2 * node + (rows[grid_thread() * 16 + tests[tree * 128 + node] % 16] > limits[tree * 128 + node]);
    sum += limits[tree * 128 + node];
  }
  votes[grid_thread()] = sum;
}

__global__ void unpack_bits(const unsigned* packed, unsigned* out, int bits) {
  const size_t at = size_t(grid_thread()) * bits;
  out[grid_thread()] = __funnelshift_r(packed[at / 32], packed[at / 32 + 1], at % 32) & ((1 << bits) - 1);
}

__global__ void modular_butterflies(unsigned* values, const unsigned* roots) {
  __shared__ unsigned own[512];
  constexpr unsigned kPrime = 998244353;
  for (int i = threadIdx.x; i < 512; i += 256) own[i] = values[blockIdx.x * 512 + i];
  for (int half = 256; half > 0; half /= 2) {
    __syncthreads();
    const int at = threadIdx.x / half * 2 * half + threadIdx.x % half;
    const unsigned a = own[at], b = 1ULL * own[at + half] * roots[256 / half + threadIdx.x / half] % kPrime;
    own[at] = min(a + b, a + b - kPrime), own[at + half] = min(a - b, a - b + kPrime);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 512; i += 256) values[blockIdx.x * 512 + i] = own[i];
}

int main() {
  constexpr int kMillion = 1 << 20;
  float *a = random_reals(32 * kMillion), *b = random_reals(16 * kMillion, 2), *c = random_reals(16 * kMillion, 3),
        *out;
  check(cudaMalloc(&out, 32 * kMillion * sizeof(float)));
  check(cudaMemset(out, 0, 32 * kMillion * sizeof(float)));
  double* doubles = random_reals<double>(16 * kMillion);
  const auto as = [](auto type, void* data) { return static_cast<decltype(type)*>(data); };
  int *keys = random_ints(8 * kMillion, 100'000), *small = random_ints(8 * kMillion, 200),
      *bits = random_ints(8 * kMillion, 1 << 30);
  using Byte = unsigned char;
  using Spin = signed char;
  using Short = unsigned short;
  data_skin_vertices<<<7800, 256>>>(as(float4{}, a), small, as(float4{}, b), as(float4{}, out));
  data_filtered_revenue<<<1056, 256>>>(small, a, b, out, 8 * kMillion);
  data_group_totals<<<16384, 256>>>(keys, b, out);
  data_decode_dictionary<<<2112, 256>>>(keys, doubles, as(0.0, out), 8 * kMillion);
  data_neighbour_means<<<6250, dim3(16, 16)>>>(keys, as(float4{}, a), as(float4{}, out), 12);
  data_forest_votes<<<1600, 128>>>(small, b, a, out, 20);
  dropout_residual<<<12288, 256>>>(as(float4{}, a), as(float4{}, b), as(float4{}, out),
                                   as(uchar4{}, out + 16 * kMillion));
  softmax_backward<<<6144, 256>>>(a, b, out, 2048);
  quantise_rows<<<2048, 128>>>(a, as(Spin{}, out), out + 16 * kMillion, 3072);
  split_heads<<<24576, 256>>>(as(__nv_bfloat16{}, a), as(__nv_bfloat16{}, out), as(__nv_bfloat16{}, out + 8 * kMillion),
                              1024, 12);
  upsample_bilinear<<<dim3(8, 32, 192), dim3(32, 8)>>>(b, out, 128);
  causal_conv1d<<<dim3(16, 96), 128>>>(a, b, out, 2048, 64);
  lstm_gates<<<2048, 512>>>(a, c, out, 1024);
  byte_gemm<<<dim3(48, 48), dim3(16, 16)>>>(bits, bits + kMillion, as(0, out), 1536, 384);
  pairwise_distances<<<dim3(128, 128), dim3(16, 16)>>>(b, out, 2048, 48);
  box_overlaps<<<dim3(140, 140), 64>>>(as(float4{}, b), as(0ULL, out));
  complex_mixer<<<40000, 256>>>(as(float2{}, a), as(float2{}, out), 0.0137f);
  beamform<<<dim3(128, 96), 128>>>(as(float2{}, a), as(float2{}, b), out, 64, 16384);
  haar_level<<<dim3(64, 128), dim3(32, 16)>>>(as(float2{}, a), out, 2048);
  yuv_to_rgba<<<dim3(120, 270), dim3(32, 8)>>>(as(Byte{}, bits), as(uchar2{}, keys), as(uchar4{}, out), 3840);
  corner_response<<<dim3(100, 200), dim3(32, 16)>>>(b, out, 3232);
  erode_columns<<<dim3(32, 1024), dim3(96, 2)>>>(as(Short{}, bits), as(Short{}, out), 3072, 7);
  reaction_diffusion<<<dim3(160, 160), dim3(16, 16)>>>(as(float2{}, a), as(float2{}, out), 2560);
  banded_product<<<13500, 128>>>(doubles, doubles + 14 * kMillion, as(0.0, out), 120 * 120 * 120, 120);
  spectral_gradient<<<8000, dim3(8, 8, 8)>>>(doubles, doubles, as(0.0, out));
  kepler_orbits<<<3000, 256>>>(doubles, as(0.0, out), 6);
  ray_spheres<<<dim3(160, 160), dim3(8, 8)>>>(as(float4{}, b), out, 1280, 100);
  morton_codes<<<8192, 1024>>>(as(float3{}, a), as(0U, out));
  unpack_bits<<<50000, 256>>>(as(0U, bits), as(0U, out), 11);
  ising_sweep<<<dim3(24, 3072), 128>>>(as(Spin{}, out), as(Spin{}, bits), b, 3072);
  modular_butterflies<<<8192, 256>>>(as(0U, bits), as(0U, keys));
  rank_one_update<<<dim3(80, 320), dim3(32, 8)>>>(doubles, 2560, 300);
  return finish();
}
