// From --input files to samples. Whatever could be read in two ways is refused.
#include "common/base/file.h"
#include "common/formats/arrays/npy.h"
#include "common/graph/values.h"
#include "viz/report/terminal.h"
#include "viz/request/samples.h"

#include <inttypes.h>
#include <math.h>

// Axes of size 1 do not change the order of elements, so shapes are compared without them.
static Shape squeezed(const Shape *shape, int first_axis) {
    Shape result = {0};
    for (int axis = first_axis; axis < shape->rank; axis++)
        if (shape->dims[axis] != 1)
            result.dims[result.rank++] = shape->dims[axis];
    return result;
}

static bool match_shape(const Shape *given, const Shape *wanted, SampleLayout *layout, int *count) {
    Shape core = squeezed(wanted, 0), whole = squeezed(given, 0), one_sample = squeezed(given, 1);
    bool flat = given->rank == 1 && given->dims[0] == shape_elements(wanted);
    bool extra_axis = given->rank == wanted->rank + 1;
    bool is_set = given->rank > 0 && given->dims[0] > 0 && shape_equal(&one_sample, &core);
    bool single = (flat || shape_equal(&whole, &core)) && !(is_set && extra_axis);
    *layout = single ? SAMPLES_SINGLE : extra_axis ? SAMPLES_NEW_AXIS : SAMPLES_AS_BATCH;
    *count = single || !is_set ? 1 : given->dims[0];
    return single || is_set;
}

static bool is_real(DataType type) {
    return type == TYPE_FLOAT32 || type == TYPE_FLOAT64;
}

static bool convert_reals(Arena *arena, const char *path, const Tensor *array, Series *series, Error *error) {
    const Tensor *tensor = series->tensor;
    int64_t elements = shape_elements(&array->shape), clamped = 0;
    series->data = arena_try_alloc(arena, (size_t)(elements * type_bytes(tensor->type)));
    if (!series->data)
        return FAIL(error, "there is not enough memory to convert it; split the data set");
    for (int64_t i = 0; i < elements; i++) {
        double value = tensor_real_value(array, array->data, i);
        if (isnan(value) && tensor->type != TYPE_FLOAT32)
            return FAIL(error, "element %" PRId64 " is not a number, so it cannot be quantised", i);
        clamped += !tensor_store_real(tensor, series->data, i, value);
    }
    // The very top of a range such as [-1, 1] is often one step too high, which is no cause for alarm.
    if (clamped * 100 > elements) {
        double scale = tensor_scale(tensor), zero = tensor_zero_point(tensor);
        say_warning("%s: %.0f%% of the values were clamped to the input's range, %.4g to %.4g; check their scaling",
                    path, 100.0 * (double)clamped / (double)elements, scale * ((double)type_min(tensor->type) - zero),
                    scale * ((double)type_max(tensor->type) - zero));
    }
    return true;
}

// An archive gives its only array, or the one with the input's name.
static bool read_array(Arena *arena, Bytes file, const char *name, Tensor *array, Error *error) {
    TensorList arrays;
    if (is_npy(file))
        return npy_read(arena, file, array, error);
    if (!npz_read(arena, file, &arrays, error))
        return false;
    const Tensor *found = arrays.count == 1 ? arrays.items : npz_find(&arrays, name);
    if (!found)
        return FAIL(error, "it holds %s, and none is named '%s' like the model's input; save that one with numpy.save",
                    counted_text(arena, arrays.count, "array"), name);
    *array = *found;
    return true;
}

static bool read_series(Arena *arena, const char *path, Bytes file, Series *series, Samples *set, Error *error) {
    const Tensor *tensor = series->tensor;
    const char *wanted = arena_printf(arena, "the model's input '%s' is %s %s", tensor->name, type_name(tensor->type),
                                      shape_text(arena, &tensor->shape));
    *set = (Samples){.count = 1};
    if (!is_npy(file) && (!is_npz(file) || (int64_t)file.size == tensor_bytes(tensor))) {
        series->data = (uint8_t *)file.data;
        if ((int64_t)file.size == tensor_bytes(tensor))
            return true;
        return FAIL(error,
                    "it is not a .npy file, and as raw data it has %zu bytes, but %s, which takes %" PRId64
                    "; save the array with numpy.save",
                    file.size, wanted, tensor_bytes(tensor));
    }
    Tensor array;
    if (!read_array(arena, file, tensor->name, &array, error))
        return false;
    const char *given = arena_printf(arena, "it holds %s %s", type_name(array.type), shape_text(arena, &array.shape));
    if (!match_shape(&array.shape, &tensor->shape, &set->layout, &set->count))
        return FAIL(error, "%s, but %s; give that shape, or a data set with a sample axis before it", given, wanted);
    series->stride = set->count > 1 ? tensor_bytes(tensor) : 0;
    series->data = (uint8_t *)array.data;
    if (array.type == tensor->type)
        return true;
    bool takes_reals = tensor->type == TYPE_FLOAT32 || tensor->quantisation.count;
    if (takes_reals && is_real(array.type))
        return convert_reals(arena, path, &array, series, error);
    return FAIL(error, "%s, but %s; give %s%s", given, wanted, type_name(tensor->type),
                tensor->quantisation.count ? ", or float32 to have it quantised" : "");
}

static bool read_input(Arena *arena, const char *path, Series *series, Samples *inputs, Error *error) {
    Bytes file;
    Samples set;
    if (!file_read(arena, path, &file, error))
        return false;
    if (!read_series(arena, path, file, series, &set, error))
        return FAIL_IN(error, "%s", path);
    if (set.count > 1 && inputs->count > 1 && set.count != inputs->count)
        return FAIL(error, "%s: it holds %d samples, but an earlier input holds %d", path, set.count, inputs->count);
    if (set.count > inputs->count || inputs->layout == SAMPLES_SINGLE) {
        inputs->count = set.count;
        inputs->layout = set.layout;
    }
    return true;
}

bool samples_read_inputs(Arena *arena, const Arguments *arguments, const Graph *graph, Samples *inputs, Error *error) {
    const StringList *paths = &arguments->inputs;
    *inputs = (Samples){.count = 1, .random = !paths->count};
    if (paths->count && paths->count != graph->inputs.count)
        return FAIL(error, "%s has %s, but --input was given for %d; give one for each, in the model's order",
                    arguments->files.items[0], counted_text(arena, graph->inputs.count, "input"), paths->count);
    Random random = {(uint64_t)arguments->seed};
    for (int i = 0; i < graph->inputs.count; i++) {
        Series series = {.tensor = &graph->tensors.items[graph->inputs.items[i]]};
        if (inputs->random) {
            series.data = arena_try_alloc(arena, (size_t)tensor_bytes(series.tensor));
            if (!series.data)
                return FAIL(error, "there is not enough memory for input '%s'", series.tensor->name);
            tensor_randomise(series.tensor, &random, series.data);
        } else if (!read_input(arena, paths->items[i], &series, inputs, error)) {
            return false;
        }
        PUSH(arena, &inputs->tensors, series);
    }
    return true;
}
