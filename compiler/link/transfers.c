#include "compiler/link/transfers.h"

#include "common/base/integers.h"
#include "compiler/ir/builder.h"

enum { MOST_ROWS = UINT16_MAX, MOST_PLANES = UINT16_MAX }; // of one transfer

static void write_transfer(const TransferWriter *writer, Transfer transfer) {
    Operation dma = {OPERATION_DMA, .dma = transfer};
    prepare_operation(writer->costs->npu, &dma);
    joined_add(writer->stream, &dma, writer->source);
}

// An elementwise operation on a few bytes and the scalar 0.
static void write_bytewise(const TransferWriter *writer, OperationKind kind, Span from, Span to) {
    View bytes = dense_view(0, (Extent){1, 1, (int32_t)from.length}, TYPE_INT8, 0);
    Part part = new_part(kind, bytes, bytes);
    part.arithmetic.uses_scalar = true;
    Storage operands[PART_OPERANDS] = {
        [PART_INPUT] = {from.region, .offset = from.offset}, [PART_OUTPUT] = {to.region, .offset = to.offset}};
    Operation operation = describe_operation(writer->costs->npu, NULL, &part, whole_output(&part), operands);
    BlockChoice choice = choose_block(writer->costs, &part, &operation, (BlockRequest){0});
    apply_block(writer->costs->npu, &operation, &choice);
    joined_add(writer->stream, &operation, writer->source);
}

static Span span_within(Span span, int64_t skip, int64_t length) {
    return (Span){span.region, span.offset + skip, length};
}

static bool is_callers_memory(Span span) {
    return span.region == REGION_INPUTS || span.region == REGION_OUTPUTS;
}

// A plain transfer is only known to work on whole units. It takes the padding along, where there is any.
void write_copy(const TransferWriter *writer, Span from, Span to) {
    int64_t rest = is_callers_memory(from) || is_callers_memory(to) ? from.length % ADDRESS_ALIGNMENT : 0;
    int64_t length = round_up(from.length - rest, ADDRESS_ALIGNMENT);
    if (length)
        write_transfer(writer, (Transfer){span_within(from, 0, length), span_within(to, 0, length), .dimensions = 1});
    if (rest)
        write_bytewise(writer, OPERATION_OR, span_within(from, length, rest), span_within(to, length, rest));
}

// The transfer for the planes from `plane` and the indices from `pick`, as many as one can take.
static Transfer indexed_transfer(const IndexedCopy *copy, const Span *operands, int64_t plane, int64_t pick) {
    bool scatters = copy->buffers[INDEXED_UPDATES] != NO_BUFFER;
    int64_t row = copy->row_bytes, first = plane * copy->picks + pick, index_bytes = sizeof(int32_t);
    int32_t rows = (int32_t)min64(copy->picks - pick, MOST_ROWS);
    int32_t planes = (int32_t)min64(copy->planes - plane, MOST_PLANES);
    Span table = span_within(operands[scatters ? INDEXED_OUTPUT : INDEXED_TABLE], plane * copy->rows * row, row);
    Span picked = span_within(operands[scatters ? INDEXED_UPDATES : INDEXED_OUTPUT], first * row, row);
    return (Transfer){scatters ? picked : table,
                      scatters ? table : picked,
                      .dimensions = planes > 1 ? 3 : 2,
                      .sizes = {rows, planes},
                      .source_strides = {row, (scatters ? copy->picks : copy->rows) * row},
                      .destination_strides = {row, (scatters ? copy->rows : copy->picks) * row},
                      .indexing = scatters ? INDEXED_DESTINATION : INDEXED_SOURCE,
                      .largest_index = (int32_t)(copy->rows - 1),
                      .indices = span_within(operands[INDEXED_INDICES], first * index_bytes, rows * index_bytes),
                      .index_stride = copy->picks * index_bytes};
}

void write_indexed_copy(const TransferWriter *writer, const IndexedCopy *copy, const Span operands[INDEXED_OPERANDS]) {
    if (copy->buffers[INDEXED_UPDATES] != NO_BUFFER)
        write_copy(writer, operands[INDEXED_TABLE], operands[INDEXED_OUTPUT]);
    for (int64_t plane = 0; plane < copy->planes; plane += MOST_PLANES)
        for (int64_t pick = 0; pick < copy->picks; pick += MOST_ROWS)
            write_transfer(writer, indexed_transfer(copy, operands, plane, pick));
}

// A branch looks at the last output, which in a loop is usually the condition already.
void write_condition(const TransferWriter *writer, Span truth, Span spare) {
    const OperationList *run = &writer->stream->run;
    const Operation *last = run->count ? &run->items[run->count - 1] : NULL;
    if (!last || !is_kernel_operation(last->kind) || last->ofm.region != truth.region ||
        last->ofm.base[0] != truth.offset || !same_extent(last->ofm.extent, (Extent){1, 1, 1}))
        write_bytewise(writer, OPERATION_NOT_EQUAL, truth, spare);
}
