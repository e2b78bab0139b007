#include "common/isa/device.h"

#include "common/isa/generation.h"

static const char *field_text(StatusField field, uint32_t status, const char *otherwise) {
    const char *name = field.names[(status >> field.shift) % field.count];
    return name ? name : otherwise;
}

static const char *bus_fault_text(Arena *arena, const DeviceRegisters *device, uint32_t status) {
    return arena_printf(arena,
                        "a bus fault on %s while %s: check that this port reaches that memory, at that "
                        "address and with the NPU's security and privilege",
                        field_text(device->port, status, "an unknown port"),
                        field_text(device->channel, status, "using an unknown channel"));
}

void explain_status(Arena *arena, const NpuConfig *npu, uint32_t status, StringList *lines) {
    const DeviceRegisters *device = generation_of(npu)->device;
    int before = lines->count;
    for (int bit = 0; bit < device->flag_count; bit++)
        if (status >> bit & 1)
            PUSH(arena, lines,
                 arena_printf(arena, "STATUS bit %d: %s", bit,
                              bit == device->bus_fault ? bus_fault_text(arena, device, status) : device->flags[bit]));
    if (lines->count == before)
        PUSH(arena, lines, "STATUS: the NPU is stopped, and reports no fault");
}
