#include "viz/request/samples.h"

#include "common/base/integers.h"
#include "common/base/parallel.h"
#include "common/formats/arrays/npy.h"
#include "common/formats/escape.h"
#include "common/graph/values.h"
#include "common/ref/tflite/blocked.h"
#include "compiler/api/details.h"
#include "viz/report/progress.h"
#include "viz/report/terminal.h"
#include "viz/request/output_folder.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { MOST_OUTPUTS_SHOWN = 4 };

bool series_make_room(Arena *arena, Series *series, int count, Error *error) {
    series->stride = tensor_bytes(series->tensor);
    series->data = arena_try_alloc(arena, (size_t)(series->stride * count));
    return series->data || FAIL(error, "there is not enough memory for %d of '%s'", count, series->tensor->name);
}

bool samples_make_outputs(Arena *arena, const Graph *graph, const Samples *inputs, Samples *outputs, Error *error) {
    *outputs = (Samples){.count = inputs->count, .layout = inputs->layout};
    FOR_EACH (index, &graph->outputs) {
        Series series = {.tensor = &graph->tensors.items[*index]};
        if (!series_make_room(arena, &series, inputs->count, error))
            return false;
        PUSH(arena, &outputs->tensors, series);
    }
    return true;
}

// Outputs get their sample axis in the way that the inputs had theirs, where they have a batch of 1 to replace.
static Shape shape_of_series(const Samples *samples, const Series *series) {
    Shape shape = series->tensor->shape;
    if (samples->layout == SAMPLES_SINGLE)
        return shape;
    if (shape.rank == MAX_RANK || (samples->layout == SAMPLES_AS_BATCH && shape.rank && shape.dims[0] == 1)) {
        shape.dims[0] *= samples->count;
        return shape;
    }
    memmove(shape.dims + 1, shape.dims, (size_t)shape.rank++ * sizeof *shape.dims);
    shape.dims[0] = samples->count;
    return shape;
}

static bool series_file(Arena *arena, const Arguments *arguments, const Samples *outputs, const Series *series,
                        const char *label, Bytes *file, Error *error) {
    Tensor array = {.type = series->tensor->type, .shape = shape_of_series(outputs, series), .data = series->data};
    if (arguments->dequantise && series->tensor->quantisation.count) {
        int64_t elements = shape_elements(&array.shape);
        float *reals = arena_try_alloc(arena, (size_t)elements * sizeof *reals);
        if (!reals)
            return FAIL(error, "there is not enough memory to dequantise %s", label);
        for (int64_t i = 0; i < elements; i++)
            reals[i] = (float)tensor_real_value(series->tensor, series->data, i);
        array.type = TYPE_FLOAT32;
        array.data = reals;
    } else if (arguments->dequantise && type_needs_scale(array.type)) {
        say_warning("%s has no scale, so it stays %s", label, type_name(array.type));
    }
    return npy_write(arena, &array, file, error);
}

void samples_find_blockers(Arena *arena, const Model *model, const Graph *graph, Samples *outputs) {
    if (!model->graphs.count)
        return;
    const char *const *causes = blocked_outputs(arena, model, (int)(graph - model->graphs.items));
    for (int i = 0; i < outputs->tensors.count; i++)
        outputs->tensors.items[i].blocker = causes[i];
}

void samples_warn_of_blockers(const Samples *outputs) {
    for (int i = 0; i < outputs->tensors.count; i++)
        if (outputs->tensors.items[i].blocker)
            say_warning("output %d is not computed, since it depends on %s", i, outputs->tensors.items[i].blocker);
}

static bool kept_file(Arena *arena, const Arguments *arguments, const Samples *outputs, Bytes *file, Error *error) {
    const SeriesList *kept = &outputs->kept;
    const char **names = NEW_ARRAY(arena, const char *, kept->count);
    Bytes *arrays = NEW_ARRAY(arena, Bytes, kept->count);
    for (int i = 0; i < kept->count; i++) {
        names[i] = kept->items[i].tensor->name;
        if (!series_file(arena, arguments, outputs, &kept->items[i], names[i], &arrays[i], error))
            return false;
    }
    return npz_pack(arena, names, arrays, kept->count, file, error);
}

bool samples_save_outputs(Arena *arena, const Arguments *arguments, const Samples *outputs, Error *error) {
    samples_warn_of_blockers(outputs);
    if (!arguments->output_dir)
        return true;
    NumberedFiles files = {0};
    for (int i = 0; i < outputs->tensors.count; i++) {
        if (outputs->tensors.items[i].blocker)
            continue;
        NumberedFile file = {.name = arena_printf(arena, "output_%d.npy", i)};
        if (!series_file(arena, arguments, outputs, &outputs->tensors.items[i], arena_printf(arena, "output %d", i),
                         &file.contents, error))
            return false;
        PUSH(arena, &files, file);
    }
    if (outputs->kept.count) {
        NumberedFile file = {.name = KEPT_TENSORS_FILE};
        if (!kept_file(arena, arguments, outputs, &file.contents, error))
            return false;
        PUSH(arena, &files, file);
    }
    return output_folder_save(arena, arguments, FAMILY_OUTPUTS, &files, error);
}

static void print_largest(FILE *stream, const Series *series) {
    const Tensor *tensor = series->tensor;
    int64_t elements = shape_elements(&tensor->shape), largest = 0;
    // Only in a vector, such as class scores, does the place of the largest value mean much.
    bool vector = tensor->shape.rank && elements && elements == tensor->shape.dims[tensor->shape.rank - 1];
    if (!vector || (tensor->type != TYPE_FLOAT32 && !tensor->quantisation.count))
        return;
    for (int64_t i = 1; i < elements; i++)
        if (tensor_real_value(tensor, series->data, i) > tensor_real_value(tensor, series->data, largest))
            largest = i;
    fprintf(stream, ", largest %.4g at index %" PRId64, tensor_real_value(tensor, series->data, largest), largest);
}

void samples_print_outputs(Arena *arena, FILE *stream, const Samples *outputs) {
    int count = outputs->tensors.count;
    for (int i = 0; i < min64(count, MOST_OUTPUTS_SHOWN); i++) {
        const Series *series = &outputs->tensors.items[i];
        Shape shape = shape_of_series(outputs, series);
        fprintf(stream, "Output %d  %s %s '", i, type_name(series->tensor->type), shape_text(arena, &shape));
        escape_terminal(stream, series->tensor->name, false);
        putc('\'', stream);
        if (series->blocker)
            fputs(", not computed", stream);
        else if (outputs->count == 1)
            print_largest(stream, series);
        putc('\n', stream);
    }
    if (count > MOST_OUTPUTS_SHOWN)
        fprintf(stream, "          and %d more\n", count - MOST_OUTPUTS_SHOWN);
}

// A state's input and output often differ in scale, since a converter calibrates each alone.
static void write_input(void *input, const Samples *inputs, const Samples *outputs, int sample, int index) {
    const Series *series = &inputs->tensors.items[index];
    if (!series->is_fed || sample == 0) {
        memcpy(input, sample_data(inputs, sample, index), (size_t)tensor_bytes(series->tensor));
        return;
    }
    const Tensor *from = outputs->tensors.items[series->fed_by].tensor, *to = series->tensor;
    const void *values = sample_data(outputs, sample - 1, series->fed_by);
    if (!from->quantisation.count && !to->quantisation.count && from->type == to->type)
        memcpy(input, values, (size_t)tensor_bytes(to));
    else
        for (int64_t i = 0, count = shape_elements(&to->shape); i < count; i++)
            tensor_store_real(to, input, i, tensor_real_value(from, values, i));
}

static bool keep_tensors(NpusimSimulation *simulation, const SeriesList *kept, int sample, Error *error) {
    FOR_EACH (series, kept) {
        const void *values = npusim_tensor(simulation, series->tensor->name);
        if (!values)
            return FAIL(error, "--save-tensor: '%s' depends on an operator that npusim does not know",
                        series->tensor->name);
        memcpy(series->data + sample * series->stride, values, (size_t)series->stride);
    }
    return true;
}

bool samples_run_one(NpusimSimulation *simulation, const Samples *inputs, const Samples *outputs, int sample,
                     int repeat, Error *error) {
    NpusimError failure;
    for (int round = 0; round < max64(repeat, 1); round++) {
        if (round > 0)
            npusim_forget(simulation);
        if (sample == 0 || !inputs->continuous)
            npusim_reset(simulation);
        for (int i = 0; i < inputs->tensors.count; i++)
            write_input(npusim_input(simulation, i), inputs, outputs, sample, i);
        if (!npusim_run(simulation, &failure))
            return FROM_LIBRARY(error, &failure);
    }
    for (int i = 0; i < outputs->tensors.count; i++)
        if (npusim_output(simulation, i))
            memcpy(sample_data(outputs, sample, i), npusim_output(simulation, i),
                   (size_t)tensor_bytes(outputs->tensors.items[i].tensor));
    return keep_tensors(simulation, &outputs->kept, sample, error);
}

typedef struct {
    SampleTask *task;
    void *context;
    Progress progress;
    pthread_mutex_t lock; // for a change of the next two
    atomic_int first_failed;
    Error *error;
} SampleBatch;

static void run_sample(void *context, int sample, int worker) {
    SampleBatch *batch = context;
    Error error;
    if (sample > batch->first_failed)
        return;
    if (!batch->task(batch->context, sample, worker, &error)) {
        pthread_mutex_lock(&batch->lock);
        if (sample < batch->first_failed) {
            batch->first_failed = sample;
            *batch->error = error;
        }
        pthread_mutex_unlock(&batch->lock);
    }
    progress_advance(&batch->progress);
}

int samples_workers(const Arguments *arguments, const Samples *samples) {
    return samples->continuous ? 1 : (int)min64(parallel_workers(arguments->options.threads), samples->count);
}

bool samples_for_each(const Arguments *arguments, const Samples *samples, SampleTask *task, void *context,
                      Error *error) {
    SampleBatch batch = {task,           context, progress_start("samples", samples->count), PTHREAD_MUTEX_INITIALIZER,
                         samples->count, error};
    parallel_for(samples_workers(arguments, samples), samples->count, run_sample, &batch);
    progress_clear(&batch.progress);
    if (batch.first_failed == samples->count)
        return true;
    return samples->count > 1 ? FAIL_IN(error, "sample %d", batch.first_failed) : false;
}
