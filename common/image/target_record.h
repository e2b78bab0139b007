// What a compiled file remembers of its target, so that it is timed on the memory that it was compiled for. Firmware
// ignores it. It is JSON, and stands alone: it holds what users' files said, and never their paths. It lies in the
// metadata or array "npusim_target", and target_record.c has its keys.
#pragma once

#include "common/target/target.h"

typedef struct {
    const NpuConfig *npu;
    RecordedSections sections;
    bool has_platform; // one was chosen in place of the system config's timing
    Platform platform;
} TargetRecord;

Bytes target_record_write(Arena *arena, const Target *target);

// Fails on a damaged record, or one of a later version.
bool target_record_read(Arena *arena, Bytes bytes, TargetRecord *record, Error *error);
