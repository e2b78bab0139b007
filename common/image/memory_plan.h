// Where the tensors and regions of each kind of compiled file lie. For image.c alone.
#pragma once

#include "common/image/image.h"

// Each of these fills in the model, stores and places, and adds the streams with their regions but not their commands.
// A .tflite's graphs, places and streams go into `subgraphs`.
// Afterwards input NPU_PAYLOAD of each stream's operator holds its driver payload.
bool plan_tflite(Arena *arena, const Model *model, Image *compiled, Error *error);
bool plan_raw(Arena *arena, Bytes npz, Image *compiled, Error *error);
bool plan_payload(Arena *arena, Bytes payload, const Bytes regions[REGION_COUNT], Image *compiled, Error *error);

// A raw file records only the sizes of its elements. This takes their signs from the decoded stream.
void infer_raw_types(Image *compiled);

// Returns the new store's index.
int add_store(Arena *arena, Image *compiled, Store store);
Place whole_store(const Image *compiled, int store);

// A stream with no region mapped.
Stream unmapped_stream(int operator_index);
