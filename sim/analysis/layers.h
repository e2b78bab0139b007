// Sorts a compiled model's work into layers, the rows that people see. With a source map a layer is a source operator.
// Without one it is the operations that look like stripes and depth slices of one operator, with their DMAs.
#pragma once

#include "common/image/image.h"

typedef struct {
    int source;       // or NO_SOURCE
    const char *kind; // "CONV_2D" from a source map; otherwise the operation's, "CONV"
    const char *name; // from a source map or a CPU operator's output; otherwise where in the stream it starts
    bool on_cpu;
} Layer;

// Steps are numbered through the whole inference: one for each operation of a stream and one for each CPU operator.
typedef struct {
    LIST(Layer) list; // in the order in which their kernel operations start
    int step_count;
    int *first_steps; // for each operator of the graph, and then step_count
    int *step_layers; // for each step. A wait belongs to what follows it
} Layers;

Layers layers_of(Arena *arena, const Image *compiled);

static inline int step_of(const Layers *layers, const Stream *stream, int operation) {
    return layers->first_steps[stream->operator_index] + operation;
}

// "3 CONV_2D 'stem'", with the source's index if it is known and otherwise the layer's own.
const char *layer_label(Arena *arena, const Layers *layers, int layer);
int layer_number(const Layers *layers, int layer);
