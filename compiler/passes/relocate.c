#include "compiler/passes/relocate.h"

#include "common/base/integers.h"

enum { AXES = 3 };

// In bytes. Sorted by their positive strides in `from`, each axis steps over the whole of the one before.
typedef struct {
    int count;
    int64_t from_offset, to_offset;
    struct {
        int64_t length, from_stride, to_stride;
    } axes[AXES];
} Pairing;

static bool add_axis(Pairing *pairing, int64_t length, int64_t from_stride, int64_t to_stride) {
    if (length == 1)
        return true;
    if (from_stride < 0) {
        pairing->from_offset += (length - 1) * from_stride;
        pairing->to_offset += (length - 1) * to_stride;
        from_stride = -from_stride;
        to_stride = -to_stride;
    }
    __auto_type inner = &pairing->axes[pairing->count - 1];
    if (from_stride == inner->length * inner->from_stride && to_stride == inner->length * inner->to_stride) {
        inner->length *= length;
        return true;
    }
    pairing->axes[pairing->count].length = length;
    pairing->axes[pairing->count].from_stride = from_stride;
    pairing->axes[pairing->count++].to_stride = to_stride;
    return from_stride >
           (inner->length - 1) * inner->from_stride + (inner == pairing->axes ? 0 : pairing->axes[0].length - 1);
}

static bool pair_up(const View *from, const View *to, Pairing *pairing) {
    Extent extent = from->extent;
    *pairing = (Pairing){1, from->offset, to->offset, {{(int64_t)extent.depth * type_bytes(from->type), 1, 1}}};
    if (max64(from->stride_x, -from->stride_x) <= max64(from->stride_y, -from->stride_y))
        return add_axis(pairing, extent.width, from->stride_x, to->stride_x) &&
               add_axis(pairing, extent.height, from->stride_y, to->stride_y);
    return add_axis(pairing, extent.height, from->stride_y, to->stride_y) &&
           add_axis(pairing, extent.width, from->stride_x, to->stride_x);
}

static bool locate(const Pairing *pairing, int64_t address, int64_t *index) {
    address -= pairing->from_offset;
    for (int i = pairing->count - 1; i >= 0; i--) {
        index[i] = address / pairing->axes[i].from_stride;
        if (address < 0 || index[i] >= pairing->axes[i].length)
            return false;
        address %= pairing->axes[i].from_stride;
    }
    return true;
}

// A step along one of the view's axes changes the indices by fixed amounts, as long as none of them leaves its range.
bool relocate_view(View *view, const View *from, const View *to) {
    Pairing pairing;
    int64_t start[AXES], low[AXES], high[AXES], moved[AXES] = {0}, bytes = type_bytes(view->type);
    if (!pair_up(from, to, &pairing) || !locate(&pairing, view->offset, start))
        return false;
    const int64_t lengths[AXES] = {view->extent.height, view->extent.width, view->extent.depth * bytes};
    const int64_t strides[AXES] = {view->stride_y, view->stride_x, 1};
    int64_t offset = pairing.to_offset;
    for (int i = 0; i < pairing.count; i++) {
        low[i] = high[i] = start[i];
        offset += start[i] * pairing.axes[i].to_stride;
    }
    for (int axis = 0; axis < AXES; axis++) {
        int64_t next[AXES];
        if (lengths[axis] == 1)
            continue;
        if (!locate(&pairing, view->offset + strides[axis], next))
            return false;
        for (int i = 0; i < pairing.count; i++) {
            int64_t travel = (next[i] - start[i]) * (lengths[axis] - 1);
            low[i] += min64(travel, 0);
            high[i] += max64(travel, 0);
            if (low[i] < 0 || high[i] >= pairing.axes[i].length)
                return false;
            moved[axis] += (next[i] - start[i]) * pairing.axes[i].to_stride;
        }
    }
    if ((lengths[2] > 1 && moved[2] != 1) || offset % bytes || moved[0] % bytes || moved[1] % bytes)
        return false;
    view->buffer = to->buffer;
    view->offset = offset;
    view->stride_x = lengths[1] > 1 ? moved[1] : lengths[2];
    view->stride_y = lengths[0] > 1 ? moved[0] : view->stride_x * lengths[1];
    return true;
}
