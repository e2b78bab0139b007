#include "common/formats/arrays/pickle.h"

typedef LIST(uint8_t) PickleText;

static void append(Arena *arena, PickleText *pickle, const char *text) {
    for (; *text; text++)
        PUSH(arena, pickle, (uint8_t)*text);
}

static void append_dict(Arena *arena, PickleText *pickle, const Quantisation *quantisation) {
    int count = quantisation->count;
    append(arena, pickle, "(Vquant_type\nV");
    append(arena, pickle, count > 1 ? "per_channel" : count ? "per_tensor" : "none");
    append(arena, pickle, "\nVscale\ncnumpy\narray\n((");
    for (int i = 0; i < count; i++)
        append(arena, pickle, arena_printf(arena, "F%.17g\n", quantisation->scales[i]));
    append(arena, pickle, "lVfloat32\ntRVzero_point\ncnumpy\narray\n((");
    for (int i = 0; i < count; i++)
        append(arena, pickle, arena_printf(arena, "I%d\n", quantisation->zero_points[i]));
    append(arena, pickle, "lVint32\ntRd");
}

Bytes pickle_quantisations(Arena *arena, const TensorList *tensors, const IntList *chosen) {
    PickleText pickle = {0};
    append(arena, &pickle, "cnumpy\narray\n((");
    FOR_EACH (index, chosen)
        append_dict(arena, &pickle, &tensors->items[*index].quantisation);
    append(arena, &pickle, "lVO\ntR.");
    return (Bytes){pickle.items, (size_t)pickle.count};
}
