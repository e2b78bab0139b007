// A copy of the part of an emulator's memory that one command stream touches.
#pragma once

#include "common/isa/dependency.h"
#include "sim/datapath/datapath.h"

// Copies between `data` and the guest, or returns false if the NPU cannot reach all of those bytes in that direction.
typedef struct {
    bool (*access)(void *context, uint64_t address, void *data, size_t size, bool write);
    void *context;
} GuestBus;

typedef struct {
    uint64_t bases[REGION_COUNT];
    Region regions[REGION_COUNT]; // those that overlap in the guest overlap here
} GuestMemory;

// The first access that the bus refused.
typedef struct {
    int operation;
    Access access;
    int region;
    Interval bytes; // from the region's base
} BusFault;

// Fills `memory->regions` from its bases. Both return false after a bus fault.
bool guest_memory_fetch(Arena *arena, const GuestBus *bus, const NpuConfig *npu, const OperationList *operations,
                        GuestMemory *memory, BusFault *fault);
bool guest_memory_store(const GuestBus *bus, const NpuConfig *npu, const OperationList *operations,
                        const GuestMemory *memory, BusFault *fault);

// Whether what was fetched and is stored for the listed operations takes in all that the executed ones touch. After a
// branch, an operation may find other addresses in the registers than the listing gave it.
bool guest_memory_suffices(const NpuConfig *npu, const OperationList *listed, const OperationList *executed);
