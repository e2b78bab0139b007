#include "common/isa/generation.h"
#include "common/isa/register_map.h"
#include "compiler/api/details.h"
#include "sim/timing/timing.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>

enum { STATUS = 0x04, CMD = 0x08, RESET = 0x0C, QBASE = 0x10, QREAD = 0x18, QCONFIG = 0x1C, QSIZE = 0x20, PROT = 0x24 };
enum { REGIONCFG = 0x3C, AXI_LIMIT = 0x40, BASEP = 0x80, PMCR = 0x180, PMCNTENSET = 0x184, PMOVSSET = 0x18C };
enum { PMOVSCLR = 0x190, PMINTSET = 0x194, PMCCNTR = 0x1A0, PMEVCNTR = 0x300, PMEVTYPER = 0x380 };
enum { COMMANDS = 0x1000, CONSTANTS = 0x4000, ARENA = 0x8000, MEMORY_BYTES = 0x10000, GOOD_END = 0x22 };

static const char network[] = JSON({"inputs" : [ {"shape" : [ 1, 4, 4, 4 ]} ], "layers" : [ {"op" : "CONV_2D"} ]});

static Arena arena;
static NpusimModel *model;
static NpusimDevice *device;
static uint8_t *memory;

static bool access_memory(void *context, uint64_t address, void *data, size_t size, bool write) {
    uint8_t *bytes = context;
    if (address + size > MEMORY_BYTES)
        return false;
    memcpy(write ? bytes + address : data, write ? data : bytes + address, size);
    return true;
}

static void set(uint32_t offset, uint32_t value) {
    NpusimError error;
    cr_assert(npusim_device_write(device, offset, value, &error), "%s", error.message);
}

static uint32_t get(uint32_t offset) {
    return npusim_device_read(device, offset);
}

static const Stream *stream(void) {
    return &model_details(model).compiled->streams.items[0];
}

// As the core driver leaves the registers, just before it starts the NPU.
static void program(void) {
    for (uint32_t i = 0; i < 4; i++)
        set(AXI_LIMIT + 4 * i, 15 << 24 | 31 << 16);
    set(QBASE, COMMANDS);
    set(QSIZE, 4 * (uint32_t)stream()->word_count);
    set(QCONFIG, 2);
    set(REGIONCFG, 3);
    set(BASEP, CONSTANTS);
    set(BASEP + 8, ARENA);
}

static void attach(const char *npu, const char *platform) {
    NpusimModel *source = model_free_with(&arena, npusim_load_memory(network, strlen(network), NULL, NULL));
    model = model_free_with(
        &arena, npusim_compile(source, &(NpusimOptions){.accelerator_config = npu, .platform = platform}, NULL));
    memory = arena_alloc(&arena, MEMORY_BYTES);
    Place place = stream()->regions[REGION_CONSTANTS];
    memcpy(memory + CONSTANTS, model_details(model).compiled->stores.items[place.store].contents + place.offset,
           (size_t)place.size);
    memcpy(memory + COMMANDS, stream()->words, 4 * (size_t)stream()->word_count);
    NpusimSettings *settings = npusim_settings_create(&(NpusimOptions){.accelerator_config = npu}, NULL);
    device = npusim_device_create(settings, access_memory, memory, NULL);
    npusim_settings_free(settings);
    program();
}

static void set_up(void) {
    attach(NULL, "no-adapters");
}

static void tear_down(void) {
    npusim_device_free(device);
    arena_free(&arena);
}

TestSuite(device, .init = set_up, .fini = tear_down);

static const char *report_text(bool passes) {
    NpusimReport *report = report_free_with(&arena, npusim_device_report(device, NULL));
    cr_assert_eq(npusim_report_passed(report), passes);
    return npusim_report_text(report, "json", NULL);
}

Test(device, computes_and_counts_what_a_simulation_does) {
    const Image *image = model_details(model).compiled;
    NpusimSimulation *simulation = npusim_simulate(model, NPUSIM_FULL, NULL);
    memset(npusim_input(simulation, 0), 77, 64);
    memset(memory + ARENA + image->places[image->inputs.items[0]].offset, 77, 64);
    cr_assert(npusim_run(simulation, NULL));
    static const uint32_t events[] = {0x23, 0x20, 0x182, 0x30};
    for (uint32_t i = 0; i < 4; i++)
        set(PMEVTYPER + 4 * i, events[i]);
    set(PMCR, 1);
    set(PMCNTENSET, 0x8000000F);
    npusim_device_idle(device, 100);
    set(CMD, 1);

    int64_t cycles = npusim_counter(simulation, "cycles");
    cr_assert_arr_eq(memory + ARENA + image->places[image->outputs.items[0]].offset, npusim_output(simulation, 0), 64);
    cr_assert(npusim_device_cycles(device) == cycles && get(PMEVCNTR) == cycles && get(PMCCNTR) == cycles + 100);
    cr_assert_eq(get(PMEVCNTR + 4), 100);
    cr_assert_eq(get(PMEVCNTR + 8), npusim_counter(simulation, "axi1_rd_beats"));
    cr_assert_eq(get(PMEVCNTR + 12), npusim_counter(simulation, "mac_active"));
    cr_assert((get(STATUS) & 0xFFFF) == GOOD_END && get(QREAD) == get(QSIZE) && npusim_device_interrupt(device));
    set(CMD, 2);
    cr_assert(!npusim_device_interrupt(device) && npusim_device_starts(device) == 1);
    report_text(true);
    npusim_simulation_free(simulation);
}

Test(device, takes_longer_behind_an_adapter_or_with_fewer_open_reads) {
    set(CMD, 1);
    int64_t plain = npusim_device_cycles(device);
    set(0x120C, 200);
    set(CMD, 1);
    int64_t slowed = npusim_device_cycles(device);
    set(AXI_LIMIT + 8, 0);
    set(AXI_LIMIT + 12, 0);
    set(CMD, 1);
    cr_assert(plain < slowed && slowed < npusim_device_cycles(device));
}

Test(device, stays_stopped_after_a_fault_until_it_is_reset) {
    set(BASEP + 8, MEMORY_BYTES);
    set(CMD, 1);
    cr_assert_eq(get(STATUS) & 0xFFFF, 0x1006, "a bus fault on AXI0, reading an IFM");
    assert_contains(report_text(false), "check the base address of region 1");
    program();
    set(CMD, 1);
    cr_assert_eq(npusim_device_starts(device), 1);
    set(RESET, 3);
    cr_assert(get(PROT) == 3 && get(STATUS) == 0);
    program();
    set(CMD, 1);
    cr_assert_eq(get(STATUS) & 0xFFFF, GOOD_END);
}

Test(device, tells_damaged_commands_from_damaged_weights) {
    memset(memory + CONSTANTS, 0xA5, ARENA - CONSTANTS);
    set(CMD, 1);
    cr_assert_eq(get(STATUS) & 0xFFFF, 0x82);
    assert_contains(report_text(false), "CONV at word");
    set(RESET, 0);
    program();
    memset(memory + COMMANDS, 0xFF, 4);
    set(CMD, 1);
    cr_assert((get(STATUS) & 0xFFFF) == 0x12 && get(QREAD) == 0);
}

Test(device, interrupts_on_an_overflow_and_names_an_event_that_it_lacks) {
    set(PMEVTYPER, 0x11);
    set(PMEVTYPER + 4, 0xA1);
    set(PMEVCNTR, UINT32_MAX);
    set(PMCR, 1);
    set(PMCNTENSET, 3);
    set(PMINTSET, 1);
    npusim_device_idle(device, 3);
    cr_assert(get(PMEVCNTR) == 2 && get(PMOVSSET) == 1 && npusim_device_interrupt(device));
    set(PMOVSCLR, 1);
    cr_assert(!npusim_device_interrupt(device));
    set(CMD, 1);
    assert_contains(report_text(true), "event 0xa1, which npusim does not count");
    cr_assert(!npusim_device_write(device, 0x2000, 0, NULL));
}

enum { MEM_ATTR = 0x40, AXI_SRAM = 0x50, AXI_EXT = 0x54, U85_PMU = 0x1000 };

// With the adapters as the platform corstone-320 has them for this size.
static void attach_u85(void) {
    static const uint32_t adapters[2][8] = {{8, 8, 0, 32, 32, 3999, 1, 4000}, {0, 32, 0, 500, 250, 4000, 1000, 3750}};
    npusim_device_free(device);
    attach("ethos-u85-1024", "corstone-320");
    for (uint32_t i = 0; i < 16; i++)
        set(0x1000 + 0x200 * (i / 8) + 4 * (i % 8), adapters[i / 8][i % 8]);
    for (uint32_t i = 0; i < 4; i++)
        set(MEM_ATTR + 4 * i, i / 2 << 2);
    set(AXI_SRAM, 2 << 16 | 15 << 8 | 11);
    set(AXI_EXT, 2 << 16 | 31 << 8 | 63);
    set(REGIONCFG, 0xF);
    set(BASEP + 16, ARENA + 0x4000);
    set(U85_PMU + PMCR, 1);
    set(U85_PMU + PMCNTENSET, 0xFF);
}

Test(device, a_u85_counts_what_a_simulation_does_on_eight_counters) {
    static const struct {
        uint32_t code;
        const char *name;
    } events[] = {{35, "cycles"},    {48, "mac_active"},     {53, "mac_stalled_by_w"}, {71, "ao_stalled_by_ab"},
                  {80, "wd_active"}, {130, "sram_rd_beats"}, {386, "ext_rd_beats"},    {391, "ext_wr_beats"}};
    attach_u85();
    cr_assert(get(0) == 0x20007001 && get(U85_PMU + PMCR) >> 11 == 8);
    for (uint32_t i = 0; i < 8; i++)
        set(U85_PMU + PMEVTYPER + 4 * i, events[i].code);
    set(CMD, 1);
    cr_assert_eq(get(STATUS) & 0xFFFF, GOOD_END);
    NpusimSimulation *simulation = npusim_simulate(model, NPUSIM_FULL, NULL);
    cr_assert(npusim_run(simulation, NULL));
    for (uint32_t i = 0; i < 8; i++)
        cr_assert_eq(get(U85_PMU + PMEVCNTR + 4 * i), npusim_counter(simulation, events[i].name), "%s", events[i].name);
    npusim_simulation_free(simulation);
}

Test(device, a_u85_takes_its_ports_from_mem_attr) {
    attach_u85();
    set(U85_PMU + PMEVTYPER, 386);
    set(MEM_ATTR + 8, 0);
    set(MEM_ATTR + 12, 0);
    set(CMD, 1);
    cr_assert((get(STATUS) & 0xFFFF) == GOOD_END && get(U85_PMU + PMEVCNTR) == 0);
    set(MEM_ATTR + 12, 1 << 2);
    set(BASEP + 8, MEMORY_BYTES);
    set(CMD, 1);
    cr_assert_eq(get(STATUS) & 0xFFF, 0x806, "a bus fault on an external port");
}

Test(device, the_pmu_has_every_event_of_the_timing_model) {
    for (const char *const *name = (const char *[]){"ethos-u55-128", "ethos-u85-256", NULL}; *name; name++) {
        const NpuConfig *npu = npu_config_named(*name);
        PmuCounter counted[PMU_COUNTER_COUNT];
        timing_model(npu)->pmu_counters(&(TimingCounters){0}, counted);
        for (int i = 0; i < PMU_COUNTER_COUNT; i++) {
            const PmuEvent *event = generation_of(npu)->device->map->pmu.known;
            while (event->counts && strcmp(event->counts, counted[i].event) != 0)
                event++;
            cr_assert(event->counts || strstr(counted[i].event, "_TRANS_COMPLETED"), "%s", counted[i].event);
        }
    }
}
