// From --input files to samples. Whatever could be read in two ways is refused.
#include "common/base/file.h"
#include "common/formats/arrays/npy.h"
#include "common/graph/values.h"
#include "viz/report/terminal.h"
#include "viz/request/data_folder.h"
#include "viz/request/media/media.h"
#include "viz/request/media/picture.h"
#include "viz/request/output_folder.h"
#include "viz/request/samples.h"
#include "viz/request/streaming.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// What one file holds for one input.
typedef struct {
    uint8_t *data; // in the input's own type
    int count;
    SampleLayout layout;
    int64_t clamped; // how many real values were outside the input's range
} FileSamples;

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

static bool convert_reals(Arena *arena, const Tensor *array, const Tensor *tensor, FileSamples *set, Error *error) {
    int64_t elements = shape_elements(&array->shape);
    set->data = arena_try_alloc(arena, (size_t)(elements * type_bytes(tensor->type)));
    if (!set->data)
        return FAIL(error, "there is not enough memory to convert it; split the data set");
    for (int64_t i = 0; i < elements; i++) {
        double value = tensor_real_value(array, array->data, i);
        if (isnan(value) && tensor->type != TYPE_FLOAT32)
            return FAIL(error, "element %" PRId64 " is not a number, so it cannot be quantised", i);
        set->clamped += !tensor_store_real(tensor, set->data, i, value);
    }
    return true;
}

// The very top of a range such as [-1, 1] is often one step too high, which is no cause for alarm.
static void warn_of_clamping(const char *path, const Tensor *tensor, const FileSamples *set) {
    int64_t elements = shape_elements(&tensor->shape) * set->count;
    double scale = tensor->quantisation.count ? tensor_scale(tensor) : 1, zero = tensor_zero_point(tensor);
    if (set->clamped * 100 > elements)
        say_warning("%s: %.0f%% of the values were clamped to the input's range, %.4g to %.4g; check their scaling",
                    path, 100.0 * (double)set->clamped / (double)elements,
                    scale * ((double)type_min(tensor->type) - zero), scale * ((double)type_max(tensor->type) - zero));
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

static bool read_values(Arena *arena, Bytes file, const Tensor *tensor, FileSamples *set, Error *error) {
    const char *wanted = arena_printf(arena, "the model's input '%s' is %s %s", tensor->name, type_name(tensor->type),
                                      shape_text(arena, &tensor->shape));
    if (!is_npy(file) && (!is_npz(file) || (int64_t)file.size == tensor_bytes(tensor))) {
        set->data = (uint8_t *)file.data;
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
    set->data = (uint8_t *)array.data;
    if (array.type == tensor->type)
        return true;
    bool takes_reals = tensor->type == TYPE_FLOAT32 || tensor->quantisation.count;
    if (takes_reals && type_is_real(array.type))
        return convert_reals(arena, &array, tensor, set, error);
    return FAIL(error, "%s, but %s; give %s%s", given, wanted, type_name(tensor->type),
                tensor->quantisation.count ? ", or float32 to have it quantised" : "");
}

// Raw bytes may happen to start as a picture does. They are taken as raw only if they fit, and the name agrees.
static bool is_media(const char *path, Bytes file, const Tensor *tensor) {
    return (is_picture(file) || is_sound(file)) && ((int64_t)file.size != tensor_bytes(tensor) || is_data_file(path));
}

static bool read_file(Arena *arena, const char *path, const MediaRecipe *recipe, const Tensor *tensor, FileSamples *set,
                      Error *error) {
    Bytes file;
    MediaSamples media;
    *set = (FileSamples){.count = 1};
    if (!file_read(arena, path, &file, error))
        return false;
    if (!is_media(path, file, tensor)) {
        if (is_data_file(path) && !path_has_extension(path, ".npy") && !is_npy(file))
            return FAIL(error, "%s: despite its name, it is no PNG, JPEG or WAV file", path);
        return read_values(arena, file, tensor, set, error) || FAIL_IN(error, "%s", path);
    }
    if (!(is_sound(file) ? sound_to_samples : picture_to_samples)(arena, file, recipe, tensor, &media, error))
        return FAIL_IN(error, "%s", path);
    *set = (FileSamples){media.data, media.count, recipe->resize == RESIZE_SPLIT ? SAMPLES_AS_BATCH : SAMPLES_SINGLE,
                         media.clamped};
    return true;
}

typedef struct {
    const char *folder;
    const MediaRecipe *recipe;
    const Tensor *tensor;
    StringList names;
    FileSamples *sets; // one for each name
    Arena *arenas;     // one for each worker
} FolderReading;

static bool read_folder_file(void *context, int index, int worker, Error *error) {
    const FolderReading *reading = context;
    FileSamples *set = &reading->sets[index];
    Arena scratch = {0};
    const char *path = path_join(&scratch, reading->folder, reading->names.items[index]);
    bool read = read_file(&scratch, path, reading->recipe, reading->tensor, set, error);
    if (read) {
        size_t size = (size_t)(set->count * tensor_bytes(reading->tensor));
        uint8_t *copy = arena_try_alloc(&reading->arenas[worker], size);
        set->data = copy ? memcpy(copy, set->data, size) : NULL;
        read = copy || FAIL(error, "there is not enough memory for all of %s; split it", reading->folder);
    }
    arena_free(&scratch);
    return read;
}

// A file appears in `files` once for each of its samples.
static bool join_folder(Arena *arena, const FolderReading *reading, FileSamples *all, StringList *files, Error *error) {
    int64_t count = 0;
    for (int i = 0; i < reading->names.count; i++)
        count += reading->sets[i].count;
    Series series = {.tensor = reading->tensor};
    if (count > INT32_MAX / 2)
        return FAIL(error, "%s: it holds too many samples; split it", reading->folder);
    if (!series_make_room(arena, &series, (int)count, error))
        return false;
    *all = (FileSamples){series.data, (int)count, SAMPLES_AS_BATCH, 0};
    for (int i = 0; i < reading->names.count; i++) {
        const FileSamples *set = &reading->sets[i];
        memcpy(series.data + files->count * series.stride, set->data, (size_t)(set->count * series.stride));
        all->clamped += set->clamped;
        for (int sample = 0; sample < set->count; sample++)
            PUSH(arena, files, reading->names.items[i]);
    }
    return true;
}

// The command line names only the folder, so the usual guard does not cover its files.
static bool outputs_spare_folder(Arena *arena, const Arguments *arguments, const FolderReading *reading, Error *error) {
    StringList paths = {0}, outputs = {0};
    FOR_EACH (name, &reading->names) {
        PUSH(arena, &paths, path_join(arena, reading->folder, *name));
        if (arguments->output_dir && is_numbered_output(basename(*name)))
            PUSH(arena, &outputs, path_join(arena, arguments->output_dir, basename(*name)));
    }
    FOR_EACH (path, &arguments->output_files)
        PUSH(arena, &outputs, *path);
    FOR_EACH (path, &outputs)
        if (!output_allowed(*path, &paths, error))
            return false;
    return true;
}

static bool read_folder(Arena *arena, const Arguments *arguments, FolderReading *reading, FileSamples *all,
                        StringList *files, Error *error) {
    if (!data_folder_list(arena, reading->folder, &arguments->input_files, &reading->names, error) ||
        !outputs_spare_folder(arena, arguments, reading, error))
        return false;
    Samples tasks = {.count = reading->names.count};
    int workers = samples_workers(arguments, &tasks);
    reading->sets = NEW_ARRAY(arena, FileSamples, tasks.count);
    reading->arenas = NEW_ARRAY(arena, Arena, workers);
    bool read = samples_for_each(arguments, &tasks, read_folder_file, reading, error) &&
                join_folder(arena, reading, all, files, error);
    for (int i = 0; i < workers; i++)
        arena_free(&reading->arenas[i]);
    return read;
}

static bool read_input(Arena *arena, const Arguments *arguments, const char *path, Series *series, Samples *inputs,
                       Error *error) {
    MediaRecipe recipe;
    FileSamples set;
    StringList files = {0};
    FolderReading reading = {.folder = path, .recipe = &recipe, .tensor = series->tensor};
    if (!media_recipe_read(arena, &arguments->data.media, &recipe, error) ||
        !(path_is_folder(path) ? read_folder(arena, arguments, &reading, &set, &files, error)
                               : read_file(arena, path, &recipe, series->tensor, &set, error)))
        return false;
    warn_of_clamping(path, series->tensor, &set);
    series->data = set.data;
    series->stride = set.count > 1 ? tensor_bytes(series->tensor) : 0;
    if (set.count > 1 && inputs->count > 1 && set.count != inputs->count)
        return FAIL(error, "%s: it holds %d samples, but an earlier input holds %d", path, set.count, inputs->count);
    if (set.count > inputs->count || inputs->layout == SAMPLES_SINGLE) {
        inputs->count = set.count;
        inputs->layout = set.layout;
    }
    if (inputs->files.count != inputs->count)
        inputs->files = files.count == inputs->count ? files : (StringList){0};
    return true;
}

bool samples_read_inputs(Arena *arena, const Arguments *arguments, const Graph *graph, Samples *inputs, Error *error) {
    const StringList *paths = &arguments->inputs;
    *inputs = (Samples){.count = 1, .random = !paths->count};
    FOR_EACH (index, &graph->inputs)
        PUSH(arena, &inputs->tensors, (Series){.tensor = &graph->tensors.items[*index]});
    int fed = 0, next = 0;
    if (!streaming_connect(arena, arguments, graph, inputs, &fed, error))
        return false;
    bool all_given = paths->count == graph->inputs.count;
    if (paths->count && !all_given && paths->count != graph->inputs.count - fed)
        return FAIL(error, "%s has %s, but --input was given for %d; give one for each%s, in the model's order",
                    arguments->files.items[0], counted_text(arena, graph->inputs.count, "input"), paths->count,
                    fed ? " that is not fed back" : "");
    Random random = {(uint64_t)arguments->seed};
    FOR_EACH (series, &inputs->tensors) {
        bool given = !inputs->random && (all_given || !series->is_fed);
        if (given ? !read_input(arena, arguments, paths->items[next++], series, inputs, error)
                  : !series_make_room(arena, series, 1, error))
            return false;
        if (!given && series->is_fed)
            fill_with_zero_point(series->tensor, series->data);
        else if (!given)
            tensor_randomise(series->tensor, &random, series->data);
    }
    return true;
}
