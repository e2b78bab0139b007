// Where each operator's Options lie in a .tflite file and what JSON calls them: one table for both, in both directions.
#pragma once

#include "common/formats/tflite/tflite_schema.h"
#include "common/graph/graph.h"

typedef enum {
    OPTION_INT,
    OPTION_PADDING, // this and the next three are enums, held like an int
    OPTION_ACTIVATION,
    OPTION_MIRROR,
    OPTION_TYPE,
    OPTION_FLOAT,
    OPTION_BOOL,
    OPTION_DIMS,
    OPTION_STRING,
} OptionKind;

typedef struct {
    const char *name; // of the member of Options, and in JSON
    size_t offset;    // of that member
    OptionKind kind;
    int field;    // in the file's table
    int fallback; // what the file means by leaving the field out
} OptionField;

enum { MOST_OPTIONS = 7 };

typedef struct {
    OptionTable table;                    // OPTIONS_NONE if npusim knows of none
    OptionField fields[MOST_OPTIONS + 1]; // up to one without a name
} OptionSet;

const OptionSet *option_set(OpCode code);

static inline void *option_member(const Options *options, const OptionField *field) {
    return (char *)options + field->offset;
}

// `record` is an Operator table.
bool options_from_record(const FlatRecord *record, Operator *op, Error *error);
void options_to_record(Arena *arena, const Operator *op, FlatRecord *record);

// The lowest version of the operator that has all that `op` uses. Runtimes refuse a version that they don't know.
int operator_version(const Graph *graph, const Operator *op);
