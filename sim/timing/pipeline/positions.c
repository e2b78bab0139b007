// What the work at one block position depends on: the sizes of its boxes, the padding they meet, and their alignment.
#include "sim/timing/pipeline/laps.h"

#include "sim/timing/pipeline/units.h"

Box position_box(const KernelPlan *plan, int64_t position) {
    Box box = block_at(plan->operation, &plan->grid, position * plan->grid.blocks.depth);
    box.extent.depth = plan->operation->ofm.extent.depth;
    return box;
}

static bool straddles(int32_t first, int32_t count, int32_t border) {
    return first < border && first + count > border;
}

static bool is_in_one_tile(const FeatureMap *map, const Box *box) {
    return !straddles(box->x, box->extent.width, map->width0) &&
           !straddles(box->y, box->extent.height, box->x < map->width0 ? map->height0 : map->height1);
}

static bool are_alike(const TimingMachine *machine, const FeatureMap *map, Box one, Box other) {
    int64_t distance = element_offset(map, one.y, one.x, one.c) - element_offset(map, other.y, other.x, other.c);
    return one.extent.height == other.extent.height && one.extent.width == other.extent.width &&
           one.extent.depth == other.extent.depth && (one.c - other.c) % BRICK_DEPTH == 0 &&
           (distance & (bus_of(machine, map->region).burst_bytes - 1)) == 0 && is_in_one_tile(map, &one) &&
           is_in_one_tile(map, &other);
}

// Boxes of one size meet the same padding, unless one of them starts in it or between two upscaled pixels.
static bool start_alike(const Window *window, Upscale upscale, int32_t one, int32_t other) {
    bool meets_padding = min64(one, other) * window->stride < window->pad_before;
    return one == other || (!meets_padding && (upscale == UPSCALE_NONE || (one - other) * window->stride % 2 == 0));
}

bool positions_are_alike(const TimingMachine *machine, const KernelPlan *plan, int64_t one, int64_t other) {
    const Operation *operation = plan->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    const FeatureMap *ofm = &plan->last->ofm;
    Box a = position_box(plan, one), b = position_box(plan, other);
    bool alike =
        a.extent.height == b.extent.height && a.extent.width == b.extent.width &&
        start_alike(&arithmetic->y, arithmetic->upscale, a.y, b.y) &&
        start_alike(&arithmetic->x, arithmetic->upscale, a.x, b.x) &&
        (!plan->writes_ofm || are_alike(machine, ofm, stored_box(ofm, a), stored_box(ofm, b))) &&
        (!plan->reads_ifm || are_alike(machine, &operation->ifm, box_input(operation, a), box_input(operation, b)));
    for (int i = 0; i < plan->operand_count && alike; i++) {
        const MemoryOperand *operand = &plan->operands[i];
        Box (*input_of)(const Operation *, Box) = operand->map == &operand->link->ifm ? box_input : box_input2;
        alike = are_alike(machine, operand->map, input_of(operand->link, a), input_of(operand->link, b));
    }
    return alike;
}
