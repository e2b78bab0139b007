#include "compiler/emit/chains.h"

#include "common/base/integers.h"
#include "common/isa/dependency.h"
#include "common/isa/generation.h"

#include <string.h>

enum { MOST_MEMORY_INPUTS = 3 };

// Issues first to last. A link's DMAs come before the first, and others after the last.
typedef struct {
    const NpuConfig *npu;
    ChainJudge *judge;
    void *context;
    Issue *first, *last;
} Chain;

static bool same_elements(const FeatureMap *a, const FeatureMap *b) {
    return !a->is_chained && !b->is_chained && a->region == b->region && a->element_bytes == b->element_bytes &&
           a->layout == b->layout && same_extent(a->extent, b->extent) &&
           memcmp(a->base, b->base, sizeof a->base) == 0 && a->width0 == b->width0 && a->height0 == b->height0 &&
           (a->extent.height == 1 || a->stride_y == b->stride_y) &&
           (a->extent.width == 1 || a->stride_x == b->stride_x) && a->stride_c == b->stride_c;
}

// The operand of `next` that is the chain's result, or NULL.
static const FeatureMap *handed_operand(const Chain *chain, const Operation *next) {
    const FeatureMap *result = &chain->last->operation.ofm;
    if (!chain->last->is_handed_on || !is_elementwise(next->kind) || result->arrangement || next->ofm.arrangement ||
        !same_extent(result->extent, next->ofm.extent))
        return NULL;
    const FeatureMap *operand = reads_ifm2(next) && same_elements(&next->ifm2, result) ? &next->ifm2 : &next->ifm;
    return same_elements(operand, result) && operand->is_signed == result->is_signed ? operand : NULL;
}

// Each block goes through all links before the next one is read, so the output may replace only its own elements.
static bool overwrites_input(const NpuConfig *npu, const Operation *link, const FeatureMap *output) {
    Footprint written, read;
    footprint_of_write(&written, output, whole_box(output));
    FOR_EACH_BIT (access, accesses_of(link) & ~WRITE_ACCESSES) {
        const FeatureMap *map = access == ACCESS_IFM ? &link->ifm : access == ACCESS_IFM2 ? &link->ifm2 : NULL;
        bool is_own =
            map && !reads_all_channels(link->kind) && has_one_tap(&link->arithmetic) && same_elements(map, output);
        if (!is_own && access_region(link, access) == output->region && access_footprint(npu, link, access, &read) &&
            footprints_overlap(&written, &read, NULL))
            return true;
    }
    return false;
}

static bool has_room_for(const Chain *chain, const Operation *next) {
    int inputs = reads_ifm2(next);
    for (const Issue *link = chain->first; link <= chain->last; link++) {
        inputs += reads_ifm(&link->operation) + reads_ifm2(&link->operation);
        if (overwrites_input(chain->npu, &link->operation, &next->ofm))
            return false;
    }
    return inputs <= MOST_MEMORY_INPUTS && chain->last - chain->first + 1 < limits_of(chain->npu)->chain_links;
}

static bool conflicts(const NpuConfig *npu, const Issue *a, const Issue *b) {
    Conflict conflict;
    return link_needs_wait(npu, &a->operation, &b->operation, &conflict);
}

// A DMA that `next` depends on has to pass the links so far, and the DMAs that stay behind them.
static bool can_clear_way(const Chain *chain, const Issue *next) {
    for (const Issue *dma = chain->last + 1; dma < next; dma++)
        for (const Issue *earlier = chain->first; earlier < dma && conflicts(chain->npu, dma, next); earlier++)
            if (conflicts(chain->npu, earlier, dma))
                return false;
    return true;
}

static void move_back(Issue *issue, Issue *to) {
    Issue moved = *issue;
    memmove(to + 1, to, (size_t)(issue - to) * sizeof *to);
    *to = moved;
}

static void make_chained(FeatureMap *map, uint8_t buffer) {
    *map = (FeatureMap){map->extent,    buffer,          map->element_bytes, map->is_signed,
                        LAYOUT_NHCWB16, map->zero_point, .is_chained = true};
}

// Makes a link of the last of `count` operations.
static void join(const NpuConfig *npu, Operation *links, int count, bool as_second_operand) {
    Operation *next = &links[count - 1];
    make_chained(&next[-1].ofm, (uint8_t)(count - 2));
    make_chained(as_second_operand ? &next->ifm2 : &next->ifm, (uint8_t)(count - 2));
    set_traversal(next, &(Traversal){.micro_block = operation_traversal(npu, links).micro_block});
    next->block = links->block;
}

static bool extend(Chain *chain, Issue *next) {
    const FeatureMap *operand = handed_operand(chain, &next->operation);
    if (!operand || !has_room_for(chain, &next->operation) || !can_clear_way(chain, next))
        return false;
    Operation apart[MAX_CHAIN_LINKS], joined[MAX_CHAIN_LINKS];
    int count = 0;
    for (const Issue *link = chain->first; link <= chain->last; link++)
        apart[count++] = link->operation;
    apart[count++] = next->operation;
    memcpy(joined, apart, (size_t)count * sizeof *apart);
    join(chain->npu, joined, count, operand == &next->operation.ifm2);
    if (!chain->judge(chain->context, joined, apart, count))
        return false;
    for (Issue *dma = chain->last + 1; dma < next; dma++)
        if (conflicts(chain->npu, dma, next)) {
            move_back(dma, chain->first++);
            chain->last++;
        }
    move_back(next, ++chain->last);
    for (int i = 0; i < count; i++)
        chain->first[i].operation = joined[i];
    return true;
}

void form_chains(const NpuConfig *npu, IssueList *issues, ChainJudge *judge, void *context) {
    Chain chain = {npu, judge, .context = context};
    for (int i = 0; i < issues->count && limits_of(npu)->chain_links; i++) {
        Issue *issue = &issues->items[i];
        if (is_kernel_operation(issue->operation.kind) && !(chain.first && extend(&chain, issue)))
            chain.first = chain.last = is_resize(issue->operation.kind) ? NULL : issue;
    }
}
