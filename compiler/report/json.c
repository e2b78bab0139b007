#include "compiler/report/json.h"

#include "common/formats/escape.h"

#include <stdlib.h>

void json_add_integer(cJSON *object, const char *key, int64_t value) {
    cJSON_AddNumberToObject(object, key, (double)value);
}

void json_add_text(cJSON *object, const char *key, const char *text) {
    cJSON_AddItemToObject(object, key, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

cJSON *json_append_object(cJSON *array) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

cJSON *json_of_tensor(const Tensor *tensor) {
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "name", tensor->name);
    json_add_text(object, "type", type_name(tensor->type));
    cJSON_AddItemToObject(object, "shape", cJSON_CreateIntArray(tensor->shape.dims, tensor->shape.rank));
    json_add_integer(object, "bytes", tensor_bytes(tensor));
    const Quantisation *quantisation = &tensor->quantisation;
    if (quantisation->count == 1) {
        cJSON_AddNumberToObject(object, "scale", tensor_scale(tensor));
        json_add_integer(object, "zero_point", tensor_zero_point(tensor));
    } else if (quantisation->count > 1) {
        cJSON_AddItemToObject(object, "scale", cJSON_CreateFloatArray(quantisation->scales, quantisation->count));
        cJSON_AddItemToObject(object, "zero_point",
                              cJSON_CreateIntArray(quantisation->zero_points, quantisation->count));
        json_add_integer(object, "axis", quantisation->axis);
    }
    return object;
}

void json_write(FILE *stream, const cJSON *value, bool indented) {
    char *text = indented ? cJSON_Print(value) : cJSON_PrintUnformatted(value);
    if (!text)
        abort();
    escape_json_document(stream, text);
    putc('\n', stream);
    cJSON_free(text);
}
