#include "common/formats/json_report.h"

#include "common/formats/escape.h"

cJSON *json_append_tensor(cJSON *array, const Tensor *tensor) {
    cJSON *object = json_append_object(array);
    json_add_text(object, "name", tensor->name);
    json_add_text(object, "type", type_name(tensor->type));
    json_add(object, "shape", cJSON_CreateIntArray(tensor->shape.dims, tensor->shape.rank));
    json_add_integer(object, "bytes", tensor_bytes(tensor));
    const Quantisation *quantisation = &tensor->quantisation;
    if (quantisation->count == 1) {
        json_add_real(object, "scale", tensor_scale(tensor));
        json_add_integer(object, "zero_point", tensor_zero_point(tensor));
    } else if (quantisation->count > 1) {
        json_add(object, "scale", cJSON_CreateFloatArray(quantisation->scales, quantisation->count));
        json_add(object, "zero_point", cJSON_CreateIntArray(quantisation->zero_points, quantisation->count));
        json_add_integer(object, "axis", quantisation->axis);
    }
    return object;
}

void json_write(FILE *stream, const cJSON *value, bool indented) {
    char *text = indented ? cJSON_Print(value) : cJSON_PrintUnformatted(value);
    if (!text)
        out_of_memory();
    escape_json_document(stream, text);
    putc('\n', stream);
    cJSON_free(text);
}
