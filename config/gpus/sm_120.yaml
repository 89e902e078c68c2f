# NVIDIA GeForce RTX 5090. All that is not the H100's is assumed.
like: sm_90
name: GeForce RTX 5090 (sm_120)
clock_mhz: 2407
units: 170
waves_per_simd: 12
workgroups_per_unit: 24
barriers_per_unit: 24
shared_bytes: 102400
pipes:
  double: [64, 64]
  matrix: [16, 33]
levels:
  - {name: L1, kib: 96, shared_by: 1, latency: 30, bytes_per_cycle: 128}
  - {name: L2, kib: 98304, shared_by: 170, latency: 300, bytes_per_cycle: 20}
  - {name: memory, latency: 700, bytes_per_cycle: 744}
