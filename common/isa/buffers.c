#include "common/isa/buffers.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"

const char *internal_memory_name(const NpuConfig *npu) {
    return generation_of(npu)->buffers->memory_name;
}

InternalMemory internal_memory(const NpuConfig *npu) {
    return generation_of(npu)->buffers->memory(npu);
}

Span table_area(const NpuConfig *npu) {
    return (Span){REGION_INTERNAL, internal_memory(npu).tables_at, TABLE_AREA_BYTES};
}

int32_t table_offset(const Operation *operation, int32_t table_bytes) {
    return operation->table_index * generations[operation->generation]->buffers->table_pitch(table_bytes);
}

uint8_t table_index_at(const NpuConfig *npu, int32_t offset, int32_t table_bytes) {
    return (uint8_t)(offset / generation_of(npu)->buffers->table_pitch(table_bytes));
}

bool destroys_tables(const NpuConfig *npu, const Operation *operation) {
    return operation->arithmetic.function != FUNCTION_TABLE && internal_memory(npu).tables_are_shared;
}

static bool axis_is_legal(int32_t size, int32_t micro_block, int32_t limit) {
    return size > 0 && size <= limit && is_multiple_of_unit(size, micro_block);
}

bool block_shape_is_legal(const NpuConfig *npu, Extent block) {
    Extent most = limits_of(npu)->block;
    return axis_is_legal(block.height, npu->micro_block.height, most.height) &&
           axis_is_legal(block.width, npu->micro_block.width, most.width) &&
           axis_is_legal(block.depth, npu->micro_block.depth, most.depth);
}

Traversal operation_traversal(const NpuConfig *npu, const Operation *operation) {
    return generation_of(npu)->buffers->traversal(npu, operation);
}

void set_traversal(Operation *operation, const Traversal *traversal) {
    const BufferRules *rules = generations[operation->generation]->buffers;
    operation->part_kernel_first = traversal->part_kernel_first;
    if (rules->set_traversal)
        rules->set_traversal(operation, traversal);
}

bool block_fits(const NpuConfig *npu, const Operation *operation) {
    return generation_of(npu)->buffers->block_fits(npu, operation);
}

bool assign_buffers(const NpuConfig *npu, Operation *operation) {
    return generation_of(npu)->buffers->assign(npu, operation);
}
