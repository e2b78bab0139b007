// Operations for the timing suites, made without the compiler.
#pragma once

#include "common/base/random.h"
#include "common/isa/jobs.h"
#include "sim/timing/timing.h"

// A dense map in region 1, in one tile.
FeatureMap sample_map(Extent extent, Layout layout, int element_bytes);

// 8-bit bricks, stride 1 and no padding, with no weight or scale bytes to fetch. It fails the test unless it is legal.
Operation sample_kernel(const NpuConfig *npu, OperationKind kind, Extent ofm, int ifm_depth, int taps, Extent block);
Operation sample_copy(int from_region, int to_region, int64_t bytes);

// A legal kernel operation of any kind, layout and alignment.
Operation sample_any_kernel(Random *random, const NpuConfig *npu, int longest_side);
// A small one of those, or now and then a transfer or a wait.
Operation sample_any(Random *random, const NpuConfig *npu);

Platform sample_no_adapters(const NpuConfig *npu);
Platform sample_platform(Random *random, const NpuConfig *npu);

int64_t sample_parameter(const NpuConfig *npu, Parameter parameter);

// Runs to the end. `records` may be NULL.
TimingCounters sample_run(const NpuConfig *npu, const Platform *platform, const Operation *operations, int count,
                          OperationTiming *records);
