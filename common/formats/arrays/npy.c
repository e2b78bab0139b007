#include "common/formats/arrays/npy.h"

#include "common/base/integers.h"
#include "common/graph/rules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_BYTES = 6, HEADER_ALIGNMENT = 64, LONGEST_HEADER = 1 << 20 };

static const struct {
    const char *code;
    DataType type;
} element_types[] = {{"i1", TYPE_INT8},    {"u1", TYPE_UINT8},   {"i2", TYPE_INT16},   {"u2", TYPE_UINT16},
                     {"i4", TYPE_INT32},   {"u4", TYPE_UINT32},  {"i8", TYPE_INT64},   {"u8", TYPE_UINT64},
                     {"f2", TYPE_FLOAT16}, {"f4", TYPE_FLOAT32}, {"f8", TYPE_FLOAT64}, {"b1", TYPE_BOOL}};

typedef struct {
    bool big_endian, fortran_order;
    int64_t string_bytes; // of each element, if they are byte strings
} ElementFormat;

bool is_npy(Bytes file) {
    return file.size >= MAGIC_BYTES && memcmp(file.data, MAGIC, MAGIC_BYTES) == 0;
}

// The header is a Python dict. Returns where the key's value starts, or "" if it is missing.
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " \t") : "";
}

static bool read_element_type(const char *text, Tensor *array, ElementFormat *format, Error *error) {
    text += *text == '\'' || *text == '"';
    format->big_endian = *text == '>';
    text += strspn(text, "<>|=");
    size_t length = strcspn(text, "'\"");
    for (int i = 0; i < COUNT_OF(element_types); i++)
        if (length == 2 && memcmp(text, element_types[i].code, 2) == 0) {
            array->type = element_types[i].type;
            return true;
        }
    array->type = *text == 'S' ? TYPE_UINT8 : TYPE_VARIANT;
    format->string_bytes = *text == 'S' ? clamp64(strtoll(text + 1, NULL, 10), 0, INT32_MAX) : -1;
    return *text == 'S' ||
           FAIL(error, "its elements ('%.*s') are not plain numbers; save an array of integers or floats",
                (int)min64((int64_t)length, 20), text);
}

static bool append_dimension(Shape *shape, int64_t extent, Error *error) {
    if (shape->rank == MAX_RANK)
        return FAIL(error, "it has more than the limit of %d dimensions", MAX_RANK);
    shape->dims[shape->rank++] = (int32_t)min64(extent, INT32_MAX);
    return true;
}

static bool read_dimensions(const char *text, Shape *shape, Error *error) {
    if (*text++ != '(')
        return FAIL(error, "its header has no shape, so it is damaged");
    for (char *end; *(text += strspn(text, " ,L")) != ')'; text = end) { // Python 2 wrote an L after each
        if (*text < '0' || *text > '9')
            return FAIL(error, "the shape in its header is damaged");
        if (!append_dimension(shape, strtoll(text, &end, 10), error))
            return false;
    }
    return true;
}

static bool read_header(Arena *arena, Bytes file, Tensor *array, ElementFormat *format, Bytes *elements, Error *error) {
    if (!is_npy(file) || file.size < MAGIC_BYTES + 6)
        return FAIL(error, "this is not a NumPy .npy file");
    int version = file.data[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return FAIL(error, "it has .npy version %d, and npusim reads 1 to 3", version);
    size_t length = 0, start = MAGIC_BYTES + (version == 1 ? 4 : 6);
    memcpy(&length, file.data + MAGIC_BYTES + 2, start - MAGIC_BYTES - 2);
    if (length > file.size - start || length > LONGEST_HEADER)
        return FAIL(error, "its header is cut short or damaged");
    const char *header = arena_printf(arena, "%.*s", (int)length, (const char *)file.data + start);
    const char *order = value_of(header, "fortran_order");
    format->fortran_order = *order == 'T';
    if (*order != 'T' && *order != 'F')
        return FAIL(error, "its header is damaged");
    *elements = (Bytes){file.data + start + length, file.size - start - length};
    return read_element_type(value_of(header, "descr"), array, format, error) &&
           read_dimensions(value_of(header, "shape"), &array->shape, error);
}

// Copies the elements into C order and the host's byte order.
static void rearrange(const uint8_t *from, uint8_t *to, const Shape *shape, int64_t size, const ElementFormat *format) {
    int64_t strides[MAX_RANK] = {0}, position[MAX_RANK] = {0}, count = shape_elements(shape), source = 0, stride = size;
    for (int i = 0; i < shape->rank; i++) {
        int axis = format->fortran_order ? i : shape->rank - 1 - i;
        strides[axis] = stride;
        stride *= shape->dims[axis];
    }
    for (int64_t element = 0; element < count; element++) {
        for (int64_t i = 0; i < size; i++)
            *to++ = from[source + (format->big_endian ? size - 1 - i : i)];
        for (int axis = shape->rank - 1; axis >= 0; axis--) {
            source += strides[axis];
            if (++position[axis] < shape->dims[axis])
                break;
            source -= strides[axis] * position[axis];
            position[axis] = 0;
        }
    }
}

bool npy_read(Arena *arena, Bytes file, Tensor *array, Error *error) {
    *array = (Tensor){.name = ""};
    ElementFormat format = {.string_bytes = -1};
    Bytes elements = {0};
    if (!read_header(arena, file, array, &format, &elements, error)) {
        array->packed = elements;
        return false;
    }
    Shape outer = array->shape;
    if ((format.string_bytes >= 0 && !append_dimension(&array->shape, format.string_bytes, error)) ||
        !tensor_validate(array, error))
        return false;
    if ((int64_t)elements.size != tensor_bytes(array))
        return FAIL(error, "its shape %s of %s needs %lld bytes, and it holds %zu", shape_text(arena, &array->shape),
                    type_name(array->type), (long long)tensor_bytes(array), elements.size);
    int size = type_bytes(array->type);
    format.big_endian &= size > 1;
    array->data = elements.data;
    if (elements.size == 0) // it may still claim any number of empty strings
        return true;
    if (!format.big_endian && !format.fortran_order && (uintptr_t)elements.data % (unsigned)size == 0)
        return true;
    uint8_t *copy = arena_try_alloc(arena, elements.size);
    if (!copy)
        return FAIL(error, "there is not enough memory for its elements");
    rearrange(elements.data, copy, &outer, format.string_bytes >= 0 ? format.string_bytes : size, &format);
    array->data = copy;
    return true;
}

bool npy_wrap(Arena *arena, const char *descr, const Shape *shape, Bytes elements, Bytes *file, Error *error) {
    const char *dims = "";
    for (int i = 0; i < shape->rank; i++)
        dims = arena_printf(arena, "%s%s%d", dims, i ? ", " : "", shape->dims[i]);
    const char *header = arena_printf(arena, "{'descr': '%s', 'fortran_order': False, 'shape': (%s%s), }", descr, dims,
                                      shape->rank == 1 ? "," : "");
    int prefix = MAGIC_BYTES + 4,
        length = (int)round_up(prefix + (int64_t)strlen(header) + 1, HEADER_ALIGNMENT) - prefix;
    size_t start = (size_t)prefix + (size_t)length;
    uint8_t *out = arena_try_alloc(arena, start + elements.size + 1);
    if (!out)
        return FAIL(error, "there is not enough memory for an .npy file of %zu bytes", elements.size);
    snprintf((char *)out, start + 1, MAGIC "\x01%c%c%c%-*s\n", 0, length & 0xFF, length >> 8, length - 1, header);
    if (elements.size)
        memcpy(out + start, elements.data, elements.size);
    *file = (Bytes){out, start + elements.size};
    return true;
}

bool npy_write(Arena *arena, const Tensor *array, Bytes *file, Error *error) {
    for (int i = 0; i < COUNT_OF(element_types); i++)
        if (element_types[i].type == array->type) {
            const char *descr =
                arena_printf(arena, "%c%s", type_bytes(array->type) > 1 ? '<' : '|', element_types[i].code);
            return npy_wrap(arena, descr, &array->shape, (Bytes){array->data, (size_t)tensor_bytes(array)}, file,
                            error);
        }
    return FAIL(error, "an .npy file cannot hold elements of %s", type_name(array->type));
}
