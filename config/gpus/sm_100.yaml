# NVIDIA B200. All that is not the H100's is assumed.
like: sm_90
name: B200 (sm_100)
clock_mhz: 1965
units: 148
levels:
  - {name: L1, kib: 192, shared_by: 1, latency: 30, bytes_per_cycle: 128}
  - {name: L2, kib: 129024, shared_by: 148, latency: 280, bytes_per_cycle: 48}
  - {name: memory, latency: 600, bytes_per_cycle: 4000}
