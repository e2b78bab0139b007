#include "compiler/legalise/choice.h"
#include "compiler/legalise/window.h"

// A maximum can be taken along one axis and then the other, with the sum of their taps instead of the product.
static bool maximum_route(Builder *builder, const void *job, int variant) {
    if (variant == 0)
        return add_window(builder, job);
    Part columns = *(const Part *)job, rows = columns;
    Extent extent = columns.output.extent;
    extent.width = columns.input.extent.width;
    columns.output = rows.input = temporary_view(builder, extent, rows.input.type, 0);
    columns.arithmetic.x = rows.arithmetic.y = ONE_TAP;
    return add_window(builder, &columns) && add_window(builder, &rows);
}

bool add_maximum_window(Builder *builder, Part part) {
    part_tighten(builder->arena, &part);
    bool is_separable = part.arithmetic.y.taps > 1 && part.arithmetic.x.taps > 1;
    return is_separable ? add_cheapest(builder, maximum_route, &part, 2) : add_window(builder, &part);
}
