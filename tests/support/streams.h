// Good command streams, and ways to break them. A helper that cannot do its job fails the test with the reason.
#pragma once

#include "common/base/random.h"
#include "sim/simulator.h"
#include "tests/support/compiled.h"

// A JSON network, compiled and loaded. Its operations may be changed in place, and then run as they stand.
Image *test_compiled(Arena *arena, const CompileOptions *options, const char *json);

// The same for a compiled file.
Image *test_loaded(Arena *arena, const char *path);

// Operation `skip` (from 0) of this kind in the first stream.
Operation *test_operation(const Image *compiled, OperationKind kind, int skip);

// Simulates with checks and without values or timing. A stream that cannot run has its fault among the hazards.
Findings test_findings(Arena *arena, const Image *compiled);

// The first finding of a kind, or NULL.
const Finding *finding_of_kind(const FindingList *findings, FindingKind kind);

// A small map with random extents, layout, tiles and strides, some zero or negative, at offsets 0 to RANDOM_MAP_REACH.
enum { RANDOM_MAP_REACH = 1 << 14 };
FeatureMap random_map(Random *random, Extent extent);
Extent random_extent(Random *random);

// Sets bytes[offset] for each byte of each element of the box, the slow and obvious way.
void mark_box(uint8_t *bytes, const FeatureMap *map, Box box);
