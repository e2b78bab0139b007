#include "sim/device/device.h"

#include "common/base/integers.h"
#include "common/isa/decoder.h"
#include "common/isa/generation.h"
#include "sim/device/adapter.h"
#include "sim/device/pmu.h"

#include <inttypes.h>
#include <string.h>

enum { CMD_START = 1 << 0, CMD_CLEAR_INTERRUPT = 1 << 1, CMD_POWER = 3 << 2, HISTORY_SHIFT = 16, PROT_BITS = 3 };
enum { MAX_QUEUE_BYTES = 1 << 26 }; // what a driver payload can hold

struct Device {
    Arena arena;     // holds the device itself
    Arena run_arena; // holds the latest submission
    DeviceOptions options;
    Platform platform;
    const DeviceRegisters *layout;
    uint32_t registers[REGISTER_WORDS];
    Pmu pmu;
    Adapter adapters[PORT_COUNT];
    bool has_faulted;   // only a reset ends that
    bool stopped_early; // at a STOP with commands after it
    StreamRunner *runner;
    int64_t starts;
    Submission submission;
};

static uint32_t *register_at(Device *device, uint32_t offset) {
    return &device->registers[offset / 4];
}

static void reset(Device *device, uint32_t protection) {
    const NpuConfig *npu = device->options.npu;
    memset(device->registers, 0, sizeof device->registers);
    *register_at(device, REGISTER_ID) = device->layout->map->id(npu);
    *register_at(device, REGISTER_CONFIG) = npu->config_word;
    *register_at(device, REGISTER_CMD) = CMD_POWER;
    *register_at(device, REGISTER_RESET) = *register_at(device, REGISTER_PROT) = protection & PROT_BITS;
    device->pmu = (Pmu){npu, .map = &device->layout->map->pmu};
    device->has_faulted = device->stopped_early = false;
}

Device *device_create(const DeviceOptions *options) {
    Arena arena = {0};
    Device *device = NEW(&arena, Device);
    *device = (Device){.arena = arena, .options = *options, .layout = generation_of(options->npu)->device};
    if (options->platform) {
        device->platform = *options->platform;
        device->options.platform = &device->platform;
    }
    reset(device, 0);
    return device;
}

void device_destroy(Device *device) {
    if (!device)
        return;
    stream_runner_destroy(device->runner);
    arena_free(&device->run_arena);
    Arena arena = device->arena;
    arena_free(&arena);
}

// Running a stream

static uint64_t address_at(Device *device, uint32_t offset) {
    uint64_t address = (uint64_t)*register_at(device, offset + 4) << 32 | *register_at(device, offset);
    return address & ((1ULL << device->options.npu->address_bits) - 1);
}

static Platform programmed_platform(Device *device) {
    Platform platform = platform_default(device->options.npu);
    platform.name = "the firmware's registers";
    platform.description = "What the firmware wrote to the NPU's and the timing adapters' registers";
    for (int port = 0; port < PORT_COUNT; port++) {
        int count = platform.ports[port].count;
        platform.ports[port] = adapter_timing(&device->adapters[port]);
        platform.ports[port].count = count;
        if (adapter_reorders(&device->adapters[port]))
            PUSH(&device->run_arena, &device->submission.gaps,
                 "a timing adapter is set to reorder bursts at random, which npusim does not model");
    }
    device->layout->map->configure_ports(device->options.npu, device->registers, &platform);
    return platform;
}

static bool same_timing(const Platform *a, const Platform *b) {
    return a->burst_bytes == b->burst_bytes && a->command_port == b->command_port &&
           memcmp(a->ports, b->ports, sizeof a->ports) == 0 &&
           memcmp(a->region_port, b->region_port, sizeof a->region_port) == 0;
}

// A runner keeps decoded weights, so it is replaced only when the timing changes.
static bool prepare_runner(Device *device, const Platform *platform, Error *error) {
    if (device->runner && same_timing(stream_runner_options(device->runner)->platform, platform))
        return true;
    stream_runner_destroy(device->runner);
    device->runner = NULL;
    StreamRunnerOptions options = {.platform = platform, .kernels = device->options.kernels};
    device->runner = stream_runner_create(device->options.npu, &options, error);
    return device->runner != NULL;
}

static void stop_at_fault(Device *device, uint32_t status, int word, const char *why) {
    device->has_faulted = true;
    device->submission.fault = arena_printf(&device->run_arena, "%s", why);
    *register_at(device, REGISTER_STATUS) |= status;
    *register_at(device, REGISTER_QREAD) = 4 * (uint32_t)word;
}

static uint32_t fault_channel(Access access) {
    if (access_writes(access))
        return access == ACCESS_OFM ? 8 : 9;
    if (access == ACCESS_DMA_INDICES)
        return 6;
    return access < ACCESS_WEIGHTS ? 1 : access < ACCESS_SCALES ? 2 : access < ACCESS_TABLE ? 3 : 4;
}

static uint32_t bus_fault_status(const Device *device, int port, uint32_t channel) {
    return STATUS_BUS_FAULT | (uint32_t)port << device->layout->port.shift | channel << device->layout->channel.shift;
}

static void stop_at_bus_fault(Device *device, const Stream *stream, const BusFault *fault) {
    Arena *arena = &device->run_arena;
    const Submission *submission = &device->submission;
    uint64_t base = submission->memory.bases[fault->region];
    const char *why =
        arena_printf(arena,
                     "%s: a bus fault: it %s %#" PRIx64 " to %#" PRIx64 ", where the NPU has no such "
                     "memory; check the base address of region %d, which is 0x%" PRIx64,
                     stream_operation_text(arena, stream, (StreamName){0}, fault->operation),
                     access_writes(fault->access) ? "writes" : "reads", base + (uint64_t)fault->bytes.start,
                     base + (uint64_t)fault->bytes.end - 1, fault->region, base);
    stop_at_fault(
        device, bus_fault_status(device, submission->platform.region_port[fault->region], fault_channel(fault->access)),
        stream->operations.items[fault->operation].end_word, why);
}

// Each of these returns false after a fault.
static bool fetch_commands(Device *device, Stream *stream) {
    Arena *arena = &device->run_arena;
    Submission *submission = &device->submission;
    uint32_t size = *register_at(device, REGISTER_QSIZE) & ~3U;
    uint32_t *words = size <= MAX_QUEUE_BYTES ? arena_alloc(arena, size + 4) : NULL;
    const GuestBus *bus = &device->options.bus;
    if (!words || !bus->access(bus->context, submission->address, words, size, false)) {
        stop_at_fault(device, bus_fault_status(device, submission->platform.command_port, 0), 0,
                      arena_printf(arena,
                                   "a bus fault: the NPU has no memory with %" PRIu32 " bytes of commands at 0x%" PRIx64
                                   "; check QBASE and QSIZE, and where the model lies",
                                   size, submission->address));
        return false;
    }
    submission->commands = (Bytes){(const uint8_t *)words, size};
    stream->words = words;
    stream->word_count = (int)(size / 4);
    Error illegal;
    if (decode_stream(arena, device->options.npu, words, stream->word_count, &stream->operations, &illegal))
        return true;
    const OperationList *done = &stream->operations;
    stop_at_fault(device, STATUS_PARSE_FAULT, done->count ? done->items[done->count - 1].end_word : 0, illegal.message);
    return false;
}

static bool fetch_regions(Device *device, const Stream *stream) {
    Arena *arena = &device->run_arena;
    Submission *submission = &device->submission;
    BusFault fault;
    if (!guest_memory_fetch(arena, &device->options.bus, device->options.npu, &stream->operations, &submission->memory,
                            &fault)) {
        stop_at_bus_fault(device, stream, &fault);
        return false;
    }
    for (int i = 0; device->options.keep_memory && i < REGION_COUNT; i++) {
        const Region *region = &submission->memory.regions[i];
        if (region->data)
            submission->before[i] = (Bytes){arena_copy(arena, region->data, region->size), region->size};
    }
    return true;
}

// Only damaged weights are found while values are being computed.
static void stop_at_refusal(Device *device, const char *why) {
    const StreamRun *run = &device->submission.run;
    const FindingList *hazards = &run->findings.hazards;
    const Finding *last = hazards->count ? &hazards->items[hazards->count - 1] : NULL;
    const Operation *operation = last && last->operation >= 0 ? &run->operations.items[last->operation] : NULL;
    bool in_weights = operation && last->operation == run->completed && last->kind == FINDING_ILLEGAL &&
                      has_bit((int32_t)accesses_of(operation), ACCESS_WEIGHTS);
    stop_at_fault(device, in_weights ? device->layout->map->weight_fault : STATUS_PARSE_FAULT,
                  operation ? operation->end_word : 0,
                  in_weights ? arena_printf(&device->run_arena,
                                            "%s; check region 0's base address, and that the model is for the %s", why,
                                            device->options.npu->name)
                             : why);
}

static void stop_at_end(Device *device, const Stream *stream) {
    uint32_t *status = register_at(device, REGISTER_STATUS);
    const OperationList *operations = &device->submission.run.operations;
    FOR_EACH (operation, operations)
        if (operation->kind == OPERATION_STOP || operation->kind == OPERATION_IRQ)
            *status |= (uint32_t)operation->parameter << HISTORY_SHIFT;
    int end_word = operations->items[operations->count - 1].end_word;
    *register_at(device, REGISTER_QREAD) = 4 * (uint32_t)end_word;
    device->stopped_early = end_word < stream->word_count;
    *status |= device->stopped_early ? 0 : STATUS_END_REACHED;
}

static bool branches(const OperationList *operations) {
    FOR_EACH (operation, operations)
        if (has_trait(operation->kind, TRAIT_BRANCH))
            return true;
    return false;
}

static bool run_stream(Device *device, const Stream *stream, Error *error) {
    Submission *submission = &device->submission;
    bool ran = stream_runner_run(device->runner, stream->words, stream->word_count, submission->memory.regions, error);
    submission->run = *stream_runner_result(device->runner);
    if (!ran && error->kind != ERROR_CHECK)
        return false;
    if (branches(&stream->operations) &&
        !guest_memory_suffices(device->options.npu, &stream->operations, &submission->run.operations))
        return FAIL(error, "a branch makes an operation reach other memory than it does when no branch is taken, which "
                           "npusim does not model under firmware; set each operation's addresses after the branch");
    BusFault fault;
    pmu_count_run(&device->pmu, &submission->run.counters);
    if (!ran)
        stop_at_refusal(device, error->message);
    else if (!guest_memory_store(&device->options.bus, device->options.npu, &stream->operations, &submission->memory,
                                 &fault))
        stop_at_bus_fault(device, stream, &fault);
    else
        stop_at_end(device, stream);
    return true;
}

static bool start(Device *device, Error *error) {
    if (device->stopped_early)
        return FAIL(error, "the firmware resumes a stream after a STOP in its middle, which npusim does not model");
    arena_free(&device->run_arena);
    Submission *submission = &device->submission;
    *submission = (Submission){.address = address_at(device, REGISTER_QBASE)};
    submission->platform = device->options.platform ? device->platform : programmed_platform(device);
    for (int region = 0; region < REGION_COUNT; region++)
        submission->memory.bases[region] = address_at(device, REGISTER_BASEP + 8 * (uint32_t)region);
    pmu_list_gaps(&device->run_arena, &device->pmu, &submission->gaps);
    device->starts++;
    uint32_t *status = register_at(device, REGISTER_STATUS);
    *status = (*status & ~STATUS_END_REACHED) | STATUS_INTERRUPT;
    Stream stream = unmapped_stream(0);
    if (!fetch_commands(device, &stream) || !fetch_regions(device, &stream))
        return true;
    return prepare_runner(device, &submission->platform, error) && run_stream(device, &stream, error);
}

// Registers

static bool command(Device *device, uint32_t value, Error *error) {
    uint32_t *status = register_at(device, REGISTER_STATUS);
    *register_at(device, REGISTER_CMD) = value & CMD_POWER;
    *status &= ~(value >> HISTORY_SHIFT << HISTORY_SHIFT);
    if (value & CMD_CLEAR_INTERRUPT)
        *status &= ~STATUS_INTERRUPT;
    return !(value & CMD_START) || device->has_faulted || start(device, error);
}

static int adapter_at(uint32_t offset) {
    uint32_t port = (offset - DEVICE_ADAPTERS) / ADAPTER_BYTES;
    return offset >= DEVICE_ADAPTERS && port < PORT_COUNT ? (int)port : -1;
}

uint32_t device_read(const Device *device, uint32_t offset) {
    uint32_t value;
    if (pmu_read(&device->pmu, offset, &value))
        return value;
    if (adapter_at(offset) >= 0)
        return adapter_read(&device->adapters[adapter_at(offset)], offset % ADAPTER_BYTES);
    value = offset < REGISTER_BLOCK_BYTES ? device->registers[offset / 4] : 0;
    return offset == REGISTER_STATUS && pmu_interrupts(&device->pmu) ? value | STATUS_PMU_INTERRUPT : value;
}

static bool is_read_only(uint32_t offset) {
    return offset == REGISTER_ID || offset == REGISTER_STATUS || offset == REGISTER_QREAD || offset == REGISTER_PROT ||
           offset == REGISTER_CONFIG || offset >= REGISTER_BLOCK_BYTES;
}

bool device_write(Device *device, uint32_t offset, uint32_t value, Error *error) {
    if (offset == REGISTER_CMD)
        return command(device, value, error);
    if (pmu_write(&device->pmu, offset, value))
        return true;
    if (offset == REGISTER_RESET)
        reset(device, value);
    else if (adapter_at(offset) >= 0)
        adapter_write(&device->adapters[adapter_at(offset)], offset % ADAPTER_BYTES, value);
    else if (!is_read_only(offset))
        *register_at(device, offset) = value;
    if (offset == REGISTER_QBASE) {
        *register_at(device, REGISTER_QREAD) = 0;
        device->stopped_early = false;
    }
    return true;
}

bool device_interrupts(const Device *device) {
    return device_read(device, REGISTER_STATUS) & (STATUS_INTERRUPT | STATUS_PMU_INTERRUPT);
}

void device_idle(Device *device, uint64_t cycles) {
    pmu_count_idle(&device->pmu, cycles);
}

bool device_needs_time(const Device *device, uint32_t offset) {
    uint32_t value;
    return device->pmu.interrupting || pmu_read(&device->pmu, offset, &value);
}

int64_t device_starts(const Device *device) {
    return device->starts;
}

const Submission *device_submission(const Device *device) {
    return &device->submission;
}
