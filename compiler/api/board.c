// A compiled model on a chip: whether it fits, and the energy that it takes.
#include "common/base/number_text.h"
#include "compiler/api/handles.h"

#include <math.h>

int64_t target_sram_limit(const Target *target) {
    bool budget_is_sram = target->dedicated_cache || target->memories[target->arena_port].kind == MEMORY_SRAM;
    return budget_is_sram && target->platform.capacity.sram_bytes ? target->platform.capacity.sram_bytes : INT32_MAX;
}

bool refuse_for_capacity(const Target *target, const char *memory, int64_t needed, int64_t capacity, Error *error) {
    Arena arena = {0};
    error_set(error, ERROR_CHECK, "it does not fit %s: it needs %s of %s, which is %s more than the %s there",
              target->platform.name, bytes_text(&arena, needed), memory, bytes_text(&arena, needed - capacity),
              bytes_text(&arena, capacity));
    arena_free(&arena);
    return false;
}

bool model_fits(const NpusimModel *model, Error *error) {
    const Target *target = &model->target;
    const Capacity *capacity = &target->platform.capacity;
    int64_t sram = model_sram_bytes(model), flash = (int64_t)model->file.bytes.size;
    if (capacity->sram_bytes && sram > capacity->sram_bytes)
        return refuse_for_capacity(target, "SRAM", sram, capacity->sram_bytes, error);
    if (capacity->flash_bytes && flash > capacity->flash_bytes)
        return refuse_for_capacity(target, "flash", flash, capacity->flash_bytes, error);
    return true;
}

double target_joules(const Target *target, const TimingCounters *counters) {
    const EnergyCosts *costs = &target->platform.energy;
    double picojoules = (double)counters->cycles * costs->cycle + (double)counters->macs * costs->mac;
    for (int port = 0; port < PORT_COUNT; port++)
        picojoules += target->npu->beat_bytes * ((double)counters->ports[port].read_beats * costs->read[port] +
                                                 (double)counters->ports[port].write_beats * costs->write[port]);
    return costs->given ? picojoules * 1e-12 : NAN;
}

void report_add_capacity(cJSON *report, const NpusimModel *model) {
    const Capacity *capacity = &model->target.platform.capacity;
    if (!capacity->sram_bytes && !capacity->flash_bytes)
        return;
    Error misfit;
    cJSON *object = json_add_object(report, "capacity");
    if (capacity->sram_bytes)
        json_add_integer(object, "sram_bytes", capacity->sram_bytes);
    if (capacity->flash_bytes)
        json_add_integer(object, "flash_bytes", capacity->flash_bytes);
    json_add_bool(object, "fits", model_fits(model, &misfit));
}
