// The right answer for each sample of a data set, from --labels and --classes.
#pragma once

#include "viz/request/samples.h"

typedef struct {
    int output;         // the one that holds the scores
    StringList classes; // a name for each score
    IntList answers;    // a class for each sample; empty without --labels
} Labels;

bool labels_read(Arena *arena, const Arguments *arguments, const Graph *graph, const Samples *inputs, Labels *labels,
                 Error *error);
