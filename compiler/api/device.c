// The NPU's registers, for an emulator.
#include "sim/device/device.h"
#include "compiler/api/handles.h"

struct NpusimDevice {
    Handle handle;
    Target target;
    Device *device;
};

typedef struct {
    NpusimSettings settings;
    GuestBus bus;
} DeviceRequest;

static bool fill_device(void *handle, const void *context, Error *error) {
    NpusimDevice *device = handle;
    const DeviceRequest *request = context;
    const NpusimOptions *given = &request->settings.options;
    CompileOptions resolved;
    DeviceOptions options = {.bus = request->bus};
    if (!request->bus.access)
        return FAIL(error, "a device needs a function that reaches the guest's memory");
    if (!kernels_choose(given->kernels, &options.kernels, error) ||
        !options_resolve(&device->handle.arena, given, &resolved, error))
        return false;
    device->target = resolved.target;
    options.npu = device->target.npu;
    options.platform = options_name_timing(given) ? &device->target.platform : NULL;
    device->device = device_create(&options);
    return true;
}

NpusimDevice *npusim_device_create(const NpusimSettings *settings, NpusimMemoryAccess *access, void *context,
                                   NpusimError *error) {
    DeviceRequest request = {settings_or_defaults(settings), {access, context}};
    return handle_create(sizeof(NpusimDevice), fill_device, &request, error);
}

static bool is_usable(const NpusimDevice *device) {
    return !heap_is_exhausted(device->handle.heap);
}

void npusim_device_free(NpusimDevice *device) {
    if (device && is_usable(device))
        device_destroy(device->device);
    handle_free(device);
}

static bool is_register(uint32_t offset) {
    return offset < DEVICE_BYTES && offset % 4 == 0;
}

uint32_t npusim_device_read(const NpusimDevice *device, uint32_t offset) {
    return is_register(offset) ? device_read(device->device, offset) : 0;
}

typedef struct {
    Device *device;
    uint32_t offset, value;
} RegisterWrite;

static bool write_register(void *context, Error *error) {
    const RegisterWrite *write = context;
    if (!is_register(write->offset))
        return FAIL(error, "%#x is no register's offset: those are multiples of 4 below %#x", write->offset,
                    DEVICE_BYTES);
    return device_write(write->device, write->offset, write->value, error);
}

bool npusim_device_write(NpusimDevice *device, uint32_t offset, uint32_t value, NpusimError *error) {
    return handle_run(&device->handle, write_register, &(RegisterWrite){device->device, offset, value}, error);
}

bool npusim_device_interrupt(const NpusimDevice *device) {
    return device_interrupts(device->device);
}

void npusim_device_idle(NpusimDevice *device, uint64_t cycles) {
    device_idle(device->device, cycles);
}

int64_t npusim_device_starts(const NpusimDevice *device) {
    return device_starts(device->device);
}

int64_t npusim_device_cycles(const NpusimDevice *device) {
    return device_submission(device->device)->run.counters.cycles;
}

static bool fill_device_report(void *handle, const void *context, Error *error) {
    NpusimReport *report = handle;
    const NpusimDevice *device = context;
    if (!is_usable(device) || !device_starts(device->device))
        return FAIL(error, "there is no run to report on: the NPU has not been started");
    const Submission *submission = device_submission(device->device);
    Target target = device->target;
    target.platform = submission->platform;
    cJSON *json = report_stream_run(report, &target, &submission->run);
    json_add_text(json, "fault", submission->fault);
    cJSON *gaps = json_add_array(json, "not_modelled");
    FOR_EACH (gap, &submission->gaps)
        json_add_text(gaps, NULL, *gap);
    report->failed |= submission->fault != NULL;
    return true;
}

NpusimReport *npusim_device_report(const NpusimDevice *device, NpusimError *error) {
    return handle_create(sizeof(NpusimReport), fill_device_report, device, error);
}
