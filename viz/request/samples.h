// Values for a model's inputs or outputs: those of one inference, or of each sample in a data set.
#pragma once

#include "common/formats/json_report.h"
#include "common/graph/graph.h"
#include "viz/request/arguments.h"

typedef enum {
    SAMPLES_SINGLE,   // the tensor's own shape
    SAMPLES_NEW_AXIS, // [N, 1, 49, 10] for a tensor of [1, 49, 10]
    SAMPLES_AS_BATCH, // [N, 49, 10]
} SampleLayout;

typedef struct {
    const Tensor *tensor;
    uint8_t *data;       // in the tensor's own type
    int64_t stride;      // bytes from one sample to the next; 0 if one value serves them all
    const char *blocker; // if not NULL, the unknown operator that leaves this output without a value
    bool is_fed;         // after the first sample, this input takes the last sample's output `fed_by`
    int fed_by;
} Series;

typedef LIST(Series) SeriesList;

typedef struct {
    int count;
    SampleLayout layout;
    bool random;
    bool continuous;    // each sample starts from the state that the last one left
    SeriesList tensors; // in the model's order
    SeriesList kept;    // the tensors of --save-tensor: inputs list them, and the reference's outputs have their values
    StringList files;   // if the samples came from a folder, the path of each one's file from there
} Samples;

static inline void *sample_data(const Samples *samples, int sample, int tensor) {
    return samples->tensors.items[tensor].data + sample * samples->tensors.items[tensor].stride;
}

// Reads the files of --input, quantising floats, or without any makes one sample from --seed.
bool samples_read_inputs(Arena *arena, const Arguments *arguments, const Graph *graph, Samples *inputs, Error *error);

// Finds the position among `ends`, the graph's inputs or outputs, that a tensor's name or a number stands for.
bool samples_find_end(const Graph *graph, const IntList *ends, const char *name, int *position);

// The tensors that --save-tensor names, as yet without room. `source` is NULL for a compiled file.
bool samples_choose_kept(Arena *arena, const Arguments *arguments, const Graph *source, SeriesList *kept, Error *error);

// Room for `count` samples of a series.
bool series_make_room(Arena *arena, Series *series, int count, Error *error);

// Room for the graph's outputs for each of `inputs`.
bool samples_make_outputs(Arena *arena, const Graph *graph, const Samples *inputs, Samples *outputs, Error *error);

// Notes which of the outputs of `graph`, one of the model's, depend on an unknown operator.
void samples_find_blockers(Arena *arena, const Model *model, const Graph *graph, Samples *outputs);

void samples_warn_of_blockers(const Samples *outputs);

// Writes output_0.npy and so on, and tensors.npz, if --output-dir was given. It warns of blocked outputs, and leaves
// them out.
bool samples_save_outputs(Arena *arena, const Arguments *arguments, const Samples *outputs, Error *error);

// A line for each output, with its largest value if there is one sample.
void samples_print_outputs(Arena *arena, FILE *stream, const Samples *outputs);

// Runs one sample `repeat` times, and keeps its outputs. It starts from the initial state, unless the inputs are
// continuous.
bool samples_run_one(NpusimSimulation *simulation, const Samples *inputs, const Samples *outputs, int sample,
                     int repeat, Error *error);

// Calls `task` for each sample, on --threads threads and with a progress bar. `worker` is below samples_workers().
// After a failure it starts no later sample, and reports the earliest that failed.
typedef bool SampleTask(void *context, int sample, int worker, Error *error);
bool samples_for_each(const Arguments *arguments, const Samples *samples, SampleTask *task, void *context,
                      Error *error);
int samples_workers(const Arguments *arguments, const Samples *samples);
