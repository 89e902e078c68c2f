# A struct by value, dynamic shared memory and a device variable.
code: reduce.hip
grid: [4]
block: [256]
shared_bytes: 1024
globals:
  - {name: kept, type: u32}
args:
  - {name: range, fields: [{type: i32, value: 1}, {type: i32, value: 1000}]}
  - {name: x, type: i32, count: 1024, range: {start: -10}}
  - {name: total, type: i32, count: 1}
expect:
  total: {values: [500500]}
  kept: {values: [1000]}
