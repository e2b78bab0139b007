// A compiled model as source code that is valid as both C and C++.
#pragma once

#include "common/ref/tflite/micro_runtime.h"
#include "viz/request/samples.h"
#include "viz/request/subject.h"

#define EXPORT_BANNER "/* Made by npusim " // how each file starts; the name of the model's file follows in quotes

typedef struct {
    const Subject *subject;
    const char *symbol, *macro; // the prefixes of all names: "kws" and "KWS"
    const char *section;        // or NULL
    int alignment;
    RuntimeArena arena;
    ResolverEntries operators;
    Samples inputs, outputs; // the test vector is their first sample
    bool has_test_vector;
} Export;

void export_write_header(Arena *arena, FILE *stream, const Export *export);
void export_write_model(Arena *arena, FILE *stream, const Export *export);
void export_write_test_vector(Arena *arena, FILE *stream, const Export *export);

// " = {0x01, ...};" on lines of its own.
void export_write_initialiser(FILE *stream, const uint8_t *data, size_t size);
