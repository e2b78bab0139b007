// A link saves a trip through memory. But it must take the first link's block, and all the registers of its maps are
// written again, which is most of the time that a small operation takes.
#include "compiler/schedule/realise/chain_cost.h"

#include "compiler/cost/cost.h"
#include "compiler/emit/registers.h"
#include "compiler/emit/waits.h"
#include "sim/timing/timing.h"

// The operation after a chain writes about this many more bytes of commands, which come with the constants.
enum { BYTES_AFTER_CHAIN = 96 };

static int64_t cycles_as_stream(const CostModel *costs, const Operation *operations, int count) {
    Arena scratch = {0};
    OperationList list = insert_waits(&scratch, costs->npu, &(OperationList){(Operation *)operations, count, count});
    WordList words = {0};
    Error error; // the whole stream will say what is wrong
    emit_registers(&scratch, costs->npu, &list, &words, &error);
    int64_t cycles = timing_cycles(costs->npu, costs->platform, list.items, list.count, TIMING_FOREVER);
    arena_free(&scratch);
    return cycles;
}

// Addresses count too little to be worth telling apart.
typedef struct {
    int32_t kind, function, taps, weight_region;
    Extent block;
    struct {
        Extent extent;
        int32_t element_bytes, region, layout;
    } maps[PART_OPERANDS];
} LinkKey;

static LinkKey key_of(const Operation *link) {
    const Arithmetic *arithmetic = &link->arithmetic;
    LinkKey key = {(int32_t)link->kind, (int32_t)arithmetic->function, arithmetic->y.taps * arithmetic->x.taps,
                   link->weights[0].region, .block = link->block};
    const FeatureMap *maps[] = {&link->ifm, &link->ifm2, &link->ofm};
    for (int i = 0; i < PART_OPERANDS; i++) {
        key.maps[i].extent = maps[i]->extent;
        key.maps[i].element_bytes = maps[i]->element_bytes;
        key.maps[i].region = maps[i]->region;
        key.maps[i].layout = (int32_t)maps[i]->layout;
    }
    return key;
}

bool chain_pays(void *context, const Operation *joined, const Operation *apart, int count) {
    CostModel *costs = context;
    LinkKey keys[MAX_CHAIN_LINKS];
    for (int i = 0; i < count; i++)
        keys[i] = key_of(&apart[i]);
    int *pays =
        map_slot(costs->arena, &costs->chain_verdicts, (Bytes){(const uint8_t *)keys, (size_t)count * sizeof *keys});
    if (*pays < 0) {
        double buffers = BYTES_AFTER_CHAIN / (double)costs->npu->parameters[PARAMETER_COMMAND_BUFFER];
        int64_t afterwards = count == 2 ? (int64_t)(buffers * (double)costs->dma_cycles) : 0;
        *pays = cycles_as_stream(costs, joined, count) + afterwards < cycles_as_stream(costs, apart, count);
    }
    return *pays;
}
