// Tensors as the text describes them.
#include "common/base/integers.h"
#include "common/base/limits.h"
#include "common/base/text.h"
#include "common/formats/tflite/int4.h"
#include "common/generate/draft.h"

#include <math.h>

bool draft_read_type(const cJSON *item, DataType *type, Error *error) {
    const char *names[TYPE_COUNT];
    for (int i = 0; i < TYPE_COUNT; i++)
        names[i] = type_name((DataType)i);
    int index = (int)*type;
    bool ok = json_choice(item, names, TYPE_COUNT, &index, error);
    *type = (DataType)index;
    return ok;
}

bool draft_read_shape(const cJSON *item, int least, Shape *shape, Error *error) {
    if (!item)
        return true;
    if (!cJSON_IsArray(item) || cJSON_GetArraySize(item) > MAX_RANK)
        return FAIL(error, "\"%s\" must be a list of up to %d whole numbers", item->string, MAX_RANK);
    *shape = (Shape){0};
    for (const cJSON *extent = item->child; extent; extent = extent->next)
        if (!json_int(extent, least, INT32_MAX, &shape->dims[shape->rank++], error))
            return FAIL_IN(error, "\"%s\"", item->string);
    return true;
}

static bool read_float(const cJSON *item, float *value, Error *error) {
    double real = 0;
    if (!json_real(item, &real, error))
        return false;
    *value = (float)real;
    return isfinite(*value) || FAIL(error, "%g is too large for a float32", real);
}

// One number stands for a list of one.
static int list_length(const cJSON *item) {
    return cJSON_IsArray(item) ? cJSON_GetArraySize(item) : item != NULL;
}

static const cJSON *list_start(const cJSON *item) {
    return cJSON_IsArray(item) ? item->child : item;
}

bool draft_describe_quantisation(NetworkDraft *draft, const cJSON *object, Description *description) {
    const cJSON *scale = json_get(object, "scale"), *point = json_get(object, "zero_point");
    int count = list_length(scale), points = list_length(point);
    if (points > 1 && points != count)
        return FAIL(draft->error, "there are %d zero points for %d scales", points, count);
    description->has_scale = scale;
    description->has_zero_point = points > 0;
    description->zero_point = draft_default_zero_point(description->tensor.type);
    scale = list_start(scale);
    point = list_start(point);
    if (!json_int(point, INT32_MIN, INT32_MAX, &description->zero_point, draft->error))
        return false;
    float *scales = NEW_ARRAY(draft->arena, float, count);
    int32_t *zero_points = NEW_ARRAY(draft->arena, int32_t, count);
    for (int i = 0; scale && i < count; i++, scale = scale->next) {
        zero_points[i] = description->zero_point;
        if (!read_float(scale, &scales[i], draft->error) ||
            !json_int(point, INT32_MIN, INT32_MAX, &zero_points[i], draft->error))
            return false;
        point = points > 1 && point ? point->next : NULL;
    }
    description->tensor.quantisation =
        (Quantisation){count, description->tensor.quantisation.axis, scales, zero_points};
    return true;
}

bool draft_can_be_constant(DataType type) {
    return type_is_integer(type) || type == TYPE_FLOAT32 || type == TYPE_BOOL;
}

int64_t draft_least_value(const Tensor *tensor) {
    return tensor->is_int4 ? INT4_LEAST : type_min(tensor->type);
}

int64_t draft_most_value(const Tensor *tensor) {
    return tensor->is_int4 ? INT4_MOST : type_max(tensor->type);
}

bool draft_reserve_values(NetworkDraft *draft, Tensor *tensor, void **values) {
    if (tensor->type == TYPE_INT4) {
        tensor->type = TYPE_INT8;
        tensor->is_int4 = true;
    }
    Tensor plain = {.type = tensor->type, .shape = tensor->shape};
    if (!tensor_validate(&plain, draft->error))
        return false;
    if (!draft_can_be_constant(tensor->type))
        return FAIL(draft->error, "a constant cannot be %s", type_name(tensor->type));
    *draft->made_up_bytes += tensor_bytes(tensor);
    if (*draft->made_up_bytes > MAX_GENERATED_BYTES)
        return FAIL(draft->error, "the constants add up to more than the limit of %d MiB",
                    (int)(MAX_GENERATED_BYTES >> 20));
    tensor->data = *values = arena_try_alloc(draft->arena, (size_t)tensor_bytes(tensor));
    return *values || FAIL(draft->error, "there is not enough memory for the constants");
}

static bool store_value(const cJSON *item, const Tensor *tensor, void *values, int64_t index, Error *error) {
    DataType type = tensor->type;
    if (type == TYPE_FLOAT32)
        return read_float(item, (float *)values + index, error);
    int64_t value = cJSON_IsTrue(item);
    if (!(type == TYPE_BOOL && cJSON_IsBool(item)) &&
        !json_integer(item, draft_least_value(tensor), draft_most_value(tensor), &value, error))
        return false;
    integer_store(values, type, index, value);
    return true;
}

// Stores the numbers of nested lists in order, as far as there is room, and counts them all.
static bool store_values(const cJSON *item, const Tensor *tensor, void *values, int64_t *count, Error *error) {
    if (!cJSON_IsArray(item))
        return ++*count > shape_elements(&tensor->shape) || store_value(item, tensor, values, *count - 1, error);
    for (const cJSON *child = item->child; child; child = child->next) {
        if (cJSON_GetArraySize(child) != cJSON_GetArraySize(item->child))
            return FAIL(error, "its rows differ in length");
        if (!store_values(child, tensor, values, count, error))
            return false;
    }
    return true;
}

static bool read_values(NetworkDraft *draft, const cJSON *item, Description *description) {
    Tensor *tensor = &description->tensor;
    // A shape that the caller expects also suits a single number, or a flat list of the right length.
    bool flat = !cJSON_IsArray(item) ||
                (!cJSON_IsArray(item->child) && cJSON_GetArraySize(item) == shape_elements(&tensor->shape));
    if (!description->has_shape && !(flat && tensor->shape.rank > 0)) {
        tensor->shape = (Shape){0};
        for (const cJSON *level = item; cJSON_IsArray(level) && tensor->shape.rank < MAX_RANK; level = level->child)
            tensor->shape.dims[tensor->shape.rank++] = cJSON_GetArraySize(level);
    }
    description->has_shape = true;
    void *values;
    int64_t count = 0, elements = shape_elements(&tensor->shape);
    if (!draft_reserve_values(draft, tensor, &values) || !store_values(item, tensor, values, &count, draft->error))
        return false;
    size_t size = (size_t)type_bytes(tensor->type);
    for (; !cJSON_IsArray(item) && count < elements; count++)
        memcpy((char *)values + (size_t)count * size, values, size);
    return count == elements || FAIL(draft->error, "there are %lld values for the shape %s", (long long)count,
                                     shape_text(draft->scratch, &tensor->shape));
}

bool draft_describe_tensor(NetworkDraft *draft, const cJSON *item, Description *description) {
    static const char *const keys[] = {"name", "type", "shape", "scale", "zero_point", "axis", "values", "variable"};
    Tensor *tensor = &description->tensor;
    Error *error = draft->error;
    if (cJSON_IsObject(item) && !json_check_keys(item, keys, COUNT_OF(keys), error))
        return false;
    const cJSON *values = cJSON_IsObject(item) ? json_get(item, "values") : item;
    description->has_shape = json_get(item, "shape");
    return json_string(draft->arena, json_get(item, "name"), &tensor->name, error) &&
           draft_read_type(json_get(item, "type"), &tensor->type, error) &&
           draft_read_shape(json_get(item, "shape"), 0, &tensor->shape, error) &&
           json_int(json_get(item, "axis"), 0, MAX_RANK - 1, &tensor->quantisation.axis, error) &&
           json_bool(json_get(item, "variable"), &tensor->is_variable, error) &&
           draft_describe_quantisation(draft, item, description) &&
           (!values || read_values(draft, values, description));
}

bool draft_add_tensor(NetworkDraft *draft, const Tensor *tensor, const char *fallback_name, int *index) {
    *index = draft->graph.tensors.count;
    if (!graph_validate_size(*index + 1, 0, draft->error) || !tensor_validate(tensor, draft->error))
        return false;
    if (tensor->name) {
        int *slot = map_slot(draft->scratch, &draft->names, map_text_key(tensor->name));
        if (*slot >= 0)
            return FAIL(draft->error, "the name '%.200s' is taken", tensor->name);
        *slot = *index;
    }
    PUSH(draft->arena, &draft->graph.tensors, *tensor);
    PUSH(draft->scratch, &draft->estimates, (Estimate){.leader = *index, .fixed = true});
    if (!tensor->name)
        draft_tensor(draft, *index)->name = arena_printf(draft->arena, "%s", fallback_name);
    return true;
}

bool draft_find_tensor(NetworkDraft *draft, const cJSON *name, int *index) {
    if (!cJSON_IsString(name))
        return FAIL(draft->error, "expected the name of a tensor");
    *index = map_find(&draft->names, map_text_key(name->valuestring));
    if (*index >= 0)
        return true;
    StringList names = {0};
    for (int i = 0; i < draft->graph.tensors.count; i++)
        if (map_find(&draft->names, map_text_key(draft_tensor(draft, i)->name)) == i)
            PUSH(draft->scratch, &names, draft_tensor(draft, i)->name);
    return FAIL(draft->error, "nothing before this point is named '%.200s'; %s", name->valuestring,
                text_suggestion(draft->scratch, name->valuestring, names.items, names.count));
}

static bool make_up_values(NetworkDraft *draft, Tensor *tensor) {
    enum { WIDE_BOUND = 1000 }; // leaves room for sums and products of int32
    void *values;
    if (!draft_reserve_values(draft, tensor, &values))
        return false;
    int64_t high = type_bytes(tensor->type) > 2 ? WIDE_BOUND : draft_most_value(tensor);
    int64_t low = max64(draft_least_value(tensor), -high), count = shape_elements(&tensor->shape);
    for (int64_t i = 0; i < count; i++) {
        if (tensor->type == TYPE_FLOAT32)
            ((float *)values)[i] = (float)(2 * random_unit(&draft->random) - 1);
        else
            integer_store(values, tensor->type, i, random_between(&draft->random, low, high));
    }
    return true;
}

bool add_constant_tensor(NetworkDraft *draft, Description *description, const Quantisation *like,
                         const char *fallback_name, int *index) {
    Tensor *tensor = &description->tensor;
    if (!description->has_shape)
        return FAIL(draft->error, "a constant needs a \"shape\" or \"values\"");
    if (tensor->is_variable && tensor->data)
        return FAIL(draft->error, "a variable starts at zero, and takes no \"values\"");
    if (!tensor->data && !tensor->is_variable && !make_up_values(draft, tensor))
        return false;
    bool follows = like && !description->has_scale && !description->has_zero_point;
    if (follows) {
        tensor->quantisation = *like;
    } else {
        description->has_zero_point = true;
        draft_cover_range(draft, description, -2, 2);
    }
    if (!draft_add_tensor(draft, tensor, fallback_name, index))
        return false;
    draft_estimate(draft, *index)->fixed = !follows;
    estimate_stored(draft, *index);
    return true;
}

bool draft_add_input(NetworkDraft *draft, const cJSON *item) {
    Description description = {.tensor.type = TYPE_INT8};
    if (!cJSON_IsObject(item) || !json_get(item, "shape") || json_get(item, "values"))
        return FAIL(draft->error, "an input is an object with a \"shape\" and no \"values\"");
    if (!draft_describe_tensor(draft, item, &description))
        return false;
    draft_cover_range(draft, &description, -3, 4);
    int index, position = draft->graph.inputs.count;
    if (!description.tensor.name)
        description.tensor.name = position ? arena_printf(draft->arena, "input_%d", position) : "input";
    if (!draft_add_tensor(draft, &description.tensor, NULL, &index))
        return false;
    estimate_stored(draft, index);
    PUSH(draft->arena, &draft->graph.inputs, index);
    return true;
}
