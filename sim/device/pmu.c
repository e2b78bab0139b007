#include "sim/device/pmu.h"

#include "sim/timing/timing.h"

#include <string.h>

// From PMCR. Each mask has a register that sets bits, and after it one that clears them.
enum { ENABLE_SET = 0x04, ENABLE_CLEAR = 0x08, OVERFLOW_SET = 0x0C, OVERFLOW_CLEAR = 0x10, INTERRUPT_SET = 0x14 };
enum { INTERRUPT_CLEAR = 0x18, CYCLES_LOW = 0x20, CYCLES_HIGH = 0x24, CYCLE_EVENTS = 0x28 };

enum { COUNTING = 1 << 0, RESET_EVENTS = 1 << 1, RESET_CYCLES = 1 << 2, MASKED_BY_STREAM = 1 << 3 };
enum { COUNTERS_SHIFT = 11, EVENT_MASK = 0x3FF, STOP_EVENT_SHIFT = 16, CYCLE_BITS = 48 };
#define CYCLE_COUNTER (1U << 31)
#define CYCLE_MASK ((1ULL << CYCLE_BITS) - 1)

// Which counter's register `offset` is, of those from `first` on, or -1.
static int counter_at(const Pmu *pmu, uint32_t first, uint32_t offset) {
    return offset >= first && (offset - first) / 4 < (uint32_t)pmu->map->counters ? (int)(offset - first) / 4 : -1;
}

bool pmu_read(const Pmu *pmu, uint32_t offset, uint32_t *value) {
    int count = counter_at(pmu, pmu->map->counts, offset), event = counter_at(pmu, pmu->map->events, offset);
    uint32_t from_control = offset - pmu->map->control;
    if (count >= 0)
        *value = pmu->counts[count];
    else if (event >= 0)
        *value = pmu->events[event];
    else if (from_control == 0)
        *value = pmu->control | (uint32_t)pmu->map->counters << COUNTERS_SHIFT;
    else if (from_control == ENABLE_SET || from_control == ENABLE_CLEAR)
        *value = pmu->enabled;
    else if (from_control == OVERFLOW_SET || from_control == OVERFLOW_CLEAR)
        *value = pmu->overflowed;
    else if (from_control == INTERRUPT_SET || from_control == INTERRUPT_CLEAR)
        *value = pmu->interrupting;
    else if (from_control == CYCLES_LOW || from_control == CYCLES_HIGH)
        *value = (uint32_t)(pmu->cycles >> (from_control == CYCLES_HIGH ? 32 : 0));
    else if (from_control == CYCLE_EVENTS)
        *value = pmu->cycle_events;
    else
        return false;
    return true;
}

static void write_control(Pmu *pmu, uint32_t value) {
    pmu->control = value & (COUNTING | MASKED_BY_STREAM);
    if (value & RESET_EVENTS)
        memset(pmu->counts, 0, sizeof pmu->counts);
    if (value & RESET_CYCLES)
        pmu->cycles = 0;
}

bool pmu_write(Pmu *pmu, uint32_t offset, uint32_t value) {
    int count = counter_at(pmu, pmu->map->counts, offset), event = counter_at(pmu, pmu->map->events, offset);
    uint32_t from_control = offset - pmu->map->control;
    if (count >= 0) {
        pmu->counts[count] = value;
    } else if (event >= 0) {
        pmu->events[event] = value & EVENT_MASK;
    } else if (from_control == 0) {
        write_control(pmu, value);
    } else if (from_control >= ENABLE_SET && from_control <= INTERRUPT_CLEAR) {
        uint32_t *const masks[] = {&pmu->enabled, &pmu->overflowed, &pmu->interrupting};
        uint32_t *mask = masks[(from_control - ENABLE_SET) / 8];
        uint32_t bits = value & (CYCLE_COUNTER | ((1U << pmu->map->counters) - 1));
        *mask = (from_control - ENABLE_SET) % 8 ? *mask & ~bits : *mask | bits;
    } else if (from_control == CYCLES_LOW) {
        pmu->cycles = pmu->cycles >> 32 << 32 | value;
    } else if (from_control == CYCLES_HIGH) {
        pmu->cycles = ((uint64_t)value << 32 | (uint32_t)pmu->cycles) & CYCLE_MASK;
    } else if (from_control == CYCLE_EVENTS) {
        pmu->cycle_events = value;
    } else {
        return false;
    }
    return true;
}

// NULL for an event that the timing model lacks.
static const char *event_named(const Pmu *pmu, uint32_t code) {
    const PmuEvent *event = pmu->map->known;
    while (event->counts && event->code != code)
        event++;
    return event->counts;
}

static bool event_is(const Pmu *pmu, uint32_t code, const char *name) {
    const char *counted = event_named(pmu, code & EVENT_MASK);
    return counted && strcmp(counted, name) == 0;
}

static bool is_counting(const Pmu *pmu, uint32_t counter_bit) {
    return pmu->control & COUNTING && pmu->enabled & counter_bit;
}

static void add_cycles(Pmu *pmu, uint64_t cycles) {
    if (!is_counting(pmu, CYCLE_COUNTER))
        return;
    if (cycles > CYCLE_MASK - pmu->cycles)
        pmu->overflowed |= CYCLE_COUNTER;
    pmu->cycles = (pmu->cycles + cycles) & CYCLE_MASK;
}

static void add_events(Pmu *pmu, const char *name, uint64_t amount) {
    for (int i = 0; i < pmu->map->counters; i++) {
        if (!is_counting(pmu, 1U << i) || !event_is(pmu, pmu->events[i], name))
            continue;
        if (amount > UINT32_MAX - pmu->counts[i])
            pmu->overflowed |= 1U << i;
        pmu->counts[i] += (uint32_t)amount;
    }
}

void pmu_count_idle(Pmu *pmu, uint64_t cycles) {
    if (!event_is(pmu, pmu->cycle_events >> STOP_EVENT_SHIFT, PMU_IDLE_CYCLES))
        add_cycles(pmu, cycles);
    add_events(pmu, PMU_EVERY_CYCLE, cycles);
    add_events(pmu, PMU_IDLE_CYCLES, cycles);
}

void pmu_count_run(Pmu *pmu, const TimingCounters *counters) {
    PmuCounter counted[PMU_COUNTER_COUNT];
    timing_model(pmu->npu)->pmu_counters(counters, counted);
    add_cycles(pmu, (uint64_t)counters->cycles);
    add_events(pmu, PMU_EVERY_CYCLE, (uint64_t)counters->cycles);
    for (int i = 0; i < PMU_COUNTER_COUNT; i++)
        add_events(pmu, counted[i].event, (uint64_t)counted[i].value);
}

void pmu_list_gaps(Arena *arena, const Pmu *pmu, StringList *gaps) {
    for (int i = 0; i < pmu->map->counters; i++)
        if (is_counting(pmu, 1U << i) && !event_named(pmu, pmu->events[i]))
            PUSH(arena, gaps,
                 arena_printf(arena, "PMU counter %d is set to event %#x, which npusim does not count", i,
                              pmu->events[i]));
    if (pmu->control & MASKED_BY_STREAM)
        PUSH(arena, gaps, "PMCR.mask_en is set, but npusim counts whole streams whatever their PMU_MASK commands say");
}
