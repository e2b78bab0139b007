#include "sim/device/guest_memory.h"

#include "common/base/integers.h"

// No board gives an NPU more, and a stream that reaches further has a wrong address in it.
#define MAX_REGION_BYTES (1LL << 32)

typedef struct {
    const GuestBus *bus;
    const NpuConfig *npu;
    const OperationList *operations;
    bool writing;
} Copying;

// Whether this access of the operation goes to a region, and is one that is being copied.
static bool copied_bytes(const Copying *copying, const Operation *operation, Access access, Footprint *touched) {
    return (!copying->writing || access_writes(access)) && access_footprint(copying->npu, operation, access, touched) &&
           touched->region < REGION_COUNT;
}

static void measure(const Copying *copying, Interval hulls[REGION_COUNT]) {
    for (int region = 0; region < REGION_COUNT; region++)
        hulls[region] = (Interval){INT64_MAX, 0};
    Footprint touched;
    FOR_EACH (operation, copying->operations) {
        FOR_EACH_BIT (access, accesses_of(operation)) {
            if (!copied_bytes(copying, operation, access, &touched))
                continue;
            Interval *hull = &hulls[touched.region];
            if (touched.bounds.start >= 0 && touched.bounds.end <= MAX_REGION_BYTES)
                *hull = (Interval){min64(hull->start, touched.bounds.start), max64(hull->end, touched.bounds.end)};
        }
    }
}

static bool copy_bytes(const Copying *copying, const GuestMemory *memory, int region, Interval bytes) {
    return bytes.start >= 0 && bytes.end <= (int64_t)memory->regions[region].size &&
           copying->bus->access(copying->bus->context, memory->bases[region] + (uint64_t)bytes.start,
                                memory->regions[region].data + bytes.start, (size_t)(bytes.end - bytes.start),
                                copying->writing);
}

// A region is copied in one piece if it can be. If not, each access is, so as to find the one at fault.
static bool copy_regions(const Copying *copying, const GuestMemory *memory, const Interval *hulls, BusFault *fault) {
    bool whole[REGION_COUNT];
    for (int region = 0; region < REGION_COUNT; region++)
        whole[region] = hulls[region].end > 0 && copy_bytes(copying, memory, region, hulls[region]);
    Footprint touched;
    FOR_EACH (operation, copying->operations) {
        FOR_EACH_BIT (access, accesses_of(operation)) {
            if (!copied_bytes(copying, operation, access, &touched))
                continue;
            Interval hull = hulls[touched.region];
            if ((whole[touched.region] && touched.bounds.start >= hull.start && touched.bounds.end <= hull.end) ||
                copy_bytes(copying, memory, touched.region, touched.bounds))
                continue;
            *fault = (BusFault){(int)(operation - copying->operations->items), access, touched.region, touched.bounds};
            return false;
        }
    }
    return true;
}

// The stretch of addresses that a region lies in, with all the regions that overlap it or each other.
static Interval stretch_around(const GuestMemory *memory, int region) {
    int64_t base = (int64_t)memory->bases[region];
    Interval stretch = {base, base + (int64_t)memory->regions[region].size};
    for (int i = 0; i < REGION_COUNT * REGION_COUNT; i++) {
        base = (int64_t)memory->bases[i % REGION_COUNT];
        Interval other = {base, base + (int64_t)memory->regions[i % REGION_COUNT].size};
        if (other.end > other.start && intervals_meet(stretch, other))
            stretch = (Interval){min64(stretch.start, other.start), max64(stretch.end, other.end)};
    }
    return stretch;
}

static void allocate_regions(Arena *arena, GuestMemory *memory) {
    for (int region = 0; region < REGION_COUNT; region++) {
        if (!memory->regions[region].size || memory->regions[region].data)
            continue;
        Interval stretch = stretch_around(memory, region);
        uint8_t *data = arena_alloc(arena, (size_t)(stretch.end - stretch.start));
        for (int i = region; i < REGION_COUNT; i++) {
            int64_t base = (int64_t)memory->bases[i];
            if (memory->regions[i].size && base >= stretch.start && base < stretch.end)
                memory->regions[i].data = data + (base - stretch.start);
        }
    }
}

bool guest_memory_fetch(Arena *arena, const GuestBus *bus, const NpuConfig *npu, const OperationList *operations,
                        GuestMemory *memory, BusFault *fault) {
    Copying copying = {bus, npu, operations, .writing = false};
    Interval hulls[REGION_COUNT];
    measure(&copying, hulls);
    for (int region = 0; region < REGION_COUNT; region++)
        memory->regions[region] = (Region){.size = (size_t)hulls[region].end};
    allocate_regions(arena, memory);
    return copy_regions(&copying, memory, hulls, fault);
}

bool guest_memory_store(const GuestBus *bus, const NpuConfig *npu, const OperationList *operations,
                        const GuestMemory *memory, BusFault *fault) {
    Copying copying = {bus, npu, operations, .writing = true};
    Interval hulls[REGION_COUNT];
    measure(&copying, hulls);
    return copy_regions(&copying, memory, hulls, fault);
}

bool guest_memory_suffices(const NpuConfig *npu, const OperationList *listed, const OperationList *executed) {
    for (int writing = 0; writing < 2; writing++) {
        Interval copied[REGION_COUNT], touched[REGION_COUNT];
        measure(&(Copying){NULL, npu, listed, writing}, copied);
        measure(&(Copying){NULL, npu, executed, writing}, touched);
        for (int region = 0; region < REGION_COUNT; region++)
            if (touched[region].start < copied[region].start || touched[region].end > copied[region].end)
                return false;
    }
    return true;
}
