// What a compiled file remembers of its target, so that it is timed on the memory that it was compiled for. Firmware
// ignores it. It is JSON, and stands alone: it holds what users' files said, and never their paths. docs/cli.md has
// the keys.
#pragma once

#include "common/image/load.h"
#include "common/target/target.h"

#define TARGET_METADATA "npusim_target" // the name of a .tflite's metadata, and of a raw file's array

typedef struct {
    const NpuConfig *npu;
    RecordedSections sections;
    bool has_platform; // one was chosen in place of the system config's timing
    Platform platform;
} TargetRecord;

Bytes target_record_write(Arena *arena, const Target *target);

// The record of a file, whose `data` is NULL if it has none.
Bytes target_record_find(Arena *arena, const LoadedFile *file);

// Fails on a damaged record, or one of a later version.
bool target_record_read(Arena *arena, Bytes bytes, TargetRecord *record, Error *error);
