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

// Narrows a map to a box of the output, which has the extent `whole`. False if that takes more than another base.
static bool cut_map(FeatureMap *map, Box box, Extent whole) {
    if (map->height0 < map->extent.height || map->width0 < map->extent.width || map->arrangement)
        return false;
    Extent own = map->extent;
    box = (Box){own.height < whole.height ? 0 : box.y,
                own.width < whole.width ? 0 : box.x,
                own.depth < whole.depth ? 0 : box.c,
                {(int32_t)min64(own.height, box.extent.height), (int32_t)min64(own.width, box.extent.width),
                 (int32_t)min64(own.depth, box.extent.depth)}};
    map->base[0] = element_offset(map, box.y, box.x, box.c);
    map->extent = box.extent;
    map->width0 = box.extent.width;
    map->height0 = map->height1 = box.extent.height;
    return map->layout == LAYOUT_NHWC || box.c % BRICK_DEPTH == 0;
}

// The share of an operation in place that works on what `written` holds, which is a stripe or a slice of its output.
static bool share_of(const Operation *whole, const FeatureMap *written, Operation *share) {
    const FeatureMap *all = &whole->ofm;
    int64_t distance = written->base[0] - all->base[0], brick = all->layout == LAYOUT_NHWC ? 1 : BRICK_DEPTH;
    int64_t step = written->extent.height < all->extent.height ? all->stride_y
                   : written->extent.width < all->extent.width ? all->stride_x
                   : all->layout == LAYOUT_NHWC                ? all->element_bytes
                                                               : all->stride_c;
    if (distance < 0 || step <= 0)
        return false;
    Box box = {.extent = written->extent};
    if (written->extent.height < all->extent.height)
        box.y = (int32_t)(distance / step);
    else if (written->extent.width < all->extent.width)
        box.x = (int32_t)(distance / step);
    else
        box.c = (int32_t)(distance / step * brick);
    *share = *whole;
    return box.y + box.extent.height <= all->extent.height && box.x + box.extent.width <= all->extent.width &&
           box.c + box.extent.depth <= all->extent.depth && cut_map(&share->ofm, box, all->extent) &&
           same_elements(&share->ofm, written) && cut_map(&share->ifm, box, all->extent) &&
           (!reads_ifm2(whole) || cut_map(&share->ifm2, box, all->extent));
}

static bool writes_into(const NpuConfig *npu, const Operation *writer, const Operation *reader, Access operand) {
    Footprint written, read;
    FOR_EACH_BIT (access, accesses_of(writer) & WRITE_ACCESSES)
        if (access_region(writer, access) == access_region(reader, operand) &&
            access_footprint(npu, writer, access, &written) && access_footprint(npu, reader, operand, &read) &&
            footprints_overlap(&written, &read, NULL))
            return true;
    return false;
}

enum { MOST_PIECES = 32, MOST_PASSED = 256 };

// Finds the issues that make up the operand which `next` replaces, last first. All else that it reads must be there
// before the first of them. Returns 0 if not.
static int find_pieces(const NpuConfig *npu, const IssueList *issues, int next, bool replaces_second, int *pieces) {
    const Issue *reader = &issues->items[next];
    const Operation *whole = &reader->operation;
    int64_t missing = extent_elements(whole->ofm.extent);
    int count = 0;
    for (int i = next - 1; missing > 0; i--) {
        if (i < 0 || next - i > MOST_PASSED || count == MOST_PIECES)
            return 0;
        const Issue *issue = &issues->items[i];
        const Operation *operation = &issue->operation;
        Operation share;
        if (is_kernel_operation(operation->kind) && issue->part >= reader->part - 1) {
            if (issue->part == reader->part || !issue->is_handed_on || is_resize(operation->kind) ||
                operation->ofm.arrangement || same_extent(operation->ofm.extent, whole->ofm.extent) ||
                !share_of(whole, &operation->ofm, &share))
                return 0;
            pieces[count++] = i;
            missing -= extent_elements(operation->ofm.extent);
        }
        bool loads_table = operation->kind == OPERATION_DMA && operation->dma.destination.region == REGION_INTERNAL;
        if ((loads_table && looks_up_table(&whole->arithmetic)) ||
            (reads_ifm2(whole) && writes_into(npu, operation, whole, replaces_second ? ACCESS_IFM : ACCESS_IFM2)))
            return 0;
    }
    return missing == 0 ? count : 0;
}

// An elementwise operation in place writes only where its producer has just written. So each share of it can follow the
// piece that it reads. Returns by how many issues the list grew.
static int cut_like_producer(Arena *arena, const Chain *chain, IssueList *issues, int next) {
    const Issue *reader = &issues->items[next];
    if (!is_elementwise(reader->operation.kind))
        return 0;
    bool second = reads_ifm2(&reader->operation) && same_elements(&reader->operation.ifm2, &reader->operation.ofm);
    if (!second && !same_elements(&reader->operation.ifm, &reader->operation.ofm))
        return 0;
    int pieces[MOST_PIECES], count = find_pieces(chain->npu, issues, next, second, pieces);
    if (count == 0)
        return 0;
    const Issue whole = *reader;
    Operation apart[2] = {issues->items[pieces[count - 1]].operation}, joined[2];
    share_of(&whole.operation, &apart[0].ofm, &apart[1]);
    memcpy(joined, apart, sizeof apart);
    join(chain->npu, joined, COUNT_OF(joined), second);
    if (!chain->judge(chain->context, joined, apart, COUNT_OF(joined)))
        return 0;
    for (int i = 1; i < count; i++)
        PUSH(arena, issues, whole);
    Issue *items = issues->items;
    memmove(items + next + count, items + next + 1, (size_t)(issues->count - count - next) * sizeof *items);
    for (int i = 0; i < count; i++) {
        items[next + i] = whole;
        share_of(&whole.operation, &items[pieces[i]].operation.ofm, &items[next + i].operation);
        move_back(&items[next + i], &items[pieces[i] + 1]);
    }
    return count - 1;
}

void form_chains(Arena *arena, const NpuConfig *npu, IssueList *issues, ChainJudge *judge, void *context) {
    Chain chain = {npu, judge, .context = context};
    for (int i = 0; i < issues->count && limits_of(npu)->chain_links; i++)
        i += cut_like_producer(arena, &chain, issues, i);
    for (int i = 0; i < issues->count && limits_of(npu)->chain_links; i++) {
        Issue *issue = &issues->items[i];
        if (is_kernel_operation(issue->operation.kind) && !(chain.first && extend(&chain, issue)))
            chain.first = chain.last = is_resize(issue->operation.kind) ? NULL : issue;
    }
}
