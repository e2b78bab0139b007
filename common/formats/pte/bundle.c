#include "common/formats/pte/bundle.h"

#include "common/formats/pte/method.h"

enum { BUNDLED_TENSOR = 1 };
enum { BUNDLED_TYPE, BUNDLED_SIZES, BUNDLED_DATA, BUNDLED_ORDER };

static bool read_tensors(Arena *arena, FlatField values, TensorList *tensors, Error *error) {
    for (uint32_t i = 0; i < values.count; i++) {
        if (flat_integer(table_at(values, i), UNION_TYPE, 0) != BUNDLED_TENSOR)
            continue;
        const FlatRecord *record = flat_table(table_at(values, i), UNION_TABLE);
        Tensor tensor = {.name = ""};
        if (!pte_read_shape(flat_integer(record, BUNDLED_TYPE, 0), flat_vector(record, BUNDLED_SIZES),
                            flat_vector(record, BUNDLED_ORDER), &tensor, &(PteLayout){0}, error) ||
            !pte_read_elements(arena, &tensor, bytes_field(record, BUNDLED_DATA), &tensor.data, error))
            return false;
        PUSH(arena, tensors, tensor);
    }
    return true;
}

bool bundle_read_tests(Arena *arena, const PteFile *file, BundledTests *tests, Error *error) {
    *tests = (BundledTests){0};
    FlatField suites = flat_vector(file->bundle.layout ? &file->bundle : NULL, BUNDLE_SUITES);
    for (uint32_t s = 0; s < suites.count; s++) {
        const char *method = flat_string(table_at(suites, s), 0);
        FlatField cases = flat_vector(table_at(suites, s), 1);
        for (uint32_t i = 0; i < cases.count; i++) {
            BundledTest test = {method ? method : "", .number = (int)i};
            if (!read_tensors(arena, flat_vector(table_at(cases, i), 0), &test.inputs, error) ||
                !read_tensors(arena, flat_vector(table_at(cases, i), 1), &test.outputs, error))
                return FAIL_IN(error, "a tensor of test %u of '%.100s'", i, test.method);
            PUSH(arena, tests, test);
        }
    }
    return true;
}
