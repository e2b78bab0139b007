// The right answer for each sample of a data set, from --labels and --classes.
#pragma once

#include "viz/request/samples.h"

typedef struct {
    int output;         // the one that holds the scores
    StringList classes; // a name for each score
    int scores;         // how many it holds
    Bytes file;         // of --labels, unless that is "folders"
    IntList answers;    // a class for each sample; empty without --labels
} Labels;

// Finds the mistakes that need no samples, since a large folder takes long to decode.
bool labels_prepare(Arena *arena, const Arguments *arguments, const Graph *graph, Labels *labels, Error *error);

// Then gives each sample its answer.
bool labels_read(Arena *arena, const Arguments *arguments, const Samples *inputs, Labels *labels, Error *error);
