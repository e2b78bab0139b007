#include "compiler/api/recompile.h"
#include "common/base/integers.h"
#include "common/base/number_text.h"
#include "common/base/parallel.h"
#include "compiler/ir/switches.h"
#include "sim/timing/timing.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { CURVE_BUDGETS = 8, NOTABLE_SAVING = 2 }; // the second is a percentage

typedef struct {
    int64_t cycles, sram, flash;
    int cpu_operators;
} Figures;

typedef struct {
    CompileOptions options;
    bool compiled;
    Figures figures;
    Error error;
} Recompilation;

typedef struct {
    const Baseline *baseline;
    Recompilation *variants;
    int count;
    atomic_int done;
} RecompileBatch;

static Figures figures_of(const NpusimModel *model, int64_t cycles) {
    const Image *compiled = &model->compiled;
    return (Figures){cycles, model->target.dedicated_cache ? compiled->cache_bytes : compiled->arena_bytes,
                     (int64_t)model->file.bytes.size, compiled_cpu_operators(compiled)};
}

static void tell_progress(const RecompileBatch *batch, int done) {
    const NpusimSettings *settings = batch->baseline->settings;
    if (settings->progress)
        settings->progress(settings->progress_context, done, batch->count);
}

static void measure(void *context, int index, int worker) {
    (void)worker;
    RecompileBatch *batch = context;
    Recompilation *variant = &batch->variants[index];
    NpusimModel *model = model_compile(batch->baseline->source, &variant->options, &variant->error);
    if (!model && error_is_for_memory(&variant->error))
        out_of_memory();
    if (model) {
        heap_watch(model, handle_free);
        int64_t cycles = 0;
        FOR_EACH (stream, &model->compiled.streams)
            cycles += timing_cycles(model->compiled.npu, &model->target.platform, stream->operations.items,
                                    stream->operations.count, TIMING_FOREVER);
        variant->figures = figures_of(model, cycles);
        variant->compiled = true;
        heap_unwatch(model);
    }
    npusim_model_free(model);
    tell_progress(batch, ++batch->done);
}

static void measure_all(const Baseline *baseline, Recompilation *variants, int count) {
    RecompileBatch batch = {baseline, variants, count, 0};
    tell_progress(&batch, 0);
    parallel_for(baseline->model->options.threads, count, measure, &batch);
}

static Recompilation *new_variants(Arena *arena, const Baseline *baseline, int count) {
    Recompilation *variants = NEW_ARRAY(arena, Recompilation, count);
    for (int i = 0; i < count; i++) {
        variants[i].options = baseline->model->options;
        variants[i].options.threads = 1;
    }
    return variants;
}

static void add_savings(Table *table, const Recompilation *without, Figures with) {
    // Cycles that moved to the CPU are not counted, so the difference would mislead.
    int moved = without->figures.cpu_operators - with.cpu_operators;
    if (without->compiled && moved == 0) {
        int64_t saved = without->figures.cycles - with.cycles;
        table_integer(table, saved);
        table_real(table, 100.0 * (double)saved / (double)max64(without->figures.cycles, 1));
    } else {
        table_blank(table);
        table_blank(table);
    }
    if (without->compiled) {
        table_integer(table, without->figures.sram - with.sram);
        table_integer(table, without->figures.flash - with.flash);
        table_integer(table, moved);
    } else {
        for (int i = 0; i < 3; i++)
            table_blank(table);
    }
    table_text(table, !without->compiled ? without->error.message
                      : moved != 0       ? arena_printf(table->arena, "without it, %s more on the CPU",
                                                        counted_text(table->arena, moved, "operator"))
                                         : NULL);
}

Table recompile_without_each_pass(Arena *arena, const Baseline *baseline) {
    static const Column columns[] = {
        {"Pass", "pass", COLUMN_TEXT},
        {"Cycles saved", "cycles_saved", COLUMN_COUNT},
        {"Share", "share_saved", COLUMN_PERCENT},
        {"SRAM saved (B)", "sram_bytes_saved", COLUMN_COUNT},
        {"Flash saved (B)", "flash_bytes_saved", COLUMN_COUNT},
        {NULL, "cpu_operators_saved", COLUMN_COUNT},
        {"Note", "note", COLUMN_TEXT},
    };
    Recompilation *variants = new_variants(arena, baseline, SWITCH_COUNT);
    StringList names = {0};
    for (Switch which = 0; which < SWITCH_COUNT; which++) {
        if (!is_enabled(&baseline->model->options, which))
            continue;
        variants[names.count].options.disabled[which] = true;
        PUSH(arena, &names, switches[which].name);
    }
    measure_all(baseline, variants, names.count);

    Table table = TABLE(arena, columns);
    for (int i = 0; i < names.count; i++) {
        table_text(&table, names.items[i]);
        add_savings(&table, &variants[i], figures_of(baseline->model, baseline->cycles));
    }
    return table;
}

static void set_budget(Recompilation *variant, Optimise goal, int64_t bytes) {
    variant->options.optimise = goal;
    variant->options.budget_is_only_a_limit = false;
    variant->options.target.has_arena_cache_size = true;
    variant->options.target.arena_cache_size = bytes;
}

static double percent_saved(const Baseline *baseline, const Recompilation *variant) {
    return 100 - 100.0 * (double)variant->figures.cycles / (double)baseline->cycles;
}

const char *recompile_with_more_sram(Arena *arena, const Baseline *baseline) {
    const Target *target = &baseline->model->target;
    Recompilation *ample = new_variants(arena, baseline, 1);
    ample->options.threads = baseline->model->options.threads;
    set_budget(ample, OPTIMISE_PERFORMANCE, target_sram_limit(target));
    measure_all(baseline, ample, 1);
    if (!ample->compiled)
        return NULL;
    double saving = percent_saved(baseline, ample);
    if (saving >= NOTABLE_SAVING && ample->figures.sram > figures_of(baseline->model, 0).sram)
        return arena_printf(arena, "More SRAM would help: compiled with %s, it takes %.0f%% fewer cycles.",
                            bytes_text(arena, ample->figures.sram), saving);
    return arena_printf(arena, "More SRAM would not help: it was compiled again with %s.",
                        target->platform.capacity.sram_bytes ? "all that the chip has" : "no limit");
}

// The next size of the same product, which has the same bus. NULL if there is none.
static const NpuConfig *next_larger_npu(const NpuConfig *npu) {
    for (const NpuConfig *other = npu_configs; other < npu_configs + npu_config_count; other++)
        if (other->product == npu->product && other->macs > npu->macs)
            return other;
    return NULL;
}

void recompile_for_larger_npu(Arena *arena, const Baseline *baseline, Profile *profile) {
    const NpuConfig *npu = baseline->model->target.npu, *larger = next_larger_npu(npu);
    if (npu->is_custom || !larger)
        return;
    Recompilation *variant = new_variants(arena, baseline, 1);
    variant->options.threads = baseline->model->options.threads;
    variant->options.target.npu = larger;
    measure_all(baseline, variant, 1);
    if (!variant->compiled || variant->figures.cpu_operators != figures_of(baseline->model, 0).cpu_operators)
        return;
    double saving = percent_saved(baseline, variant);
    profile->larger_npu_is_no_faster = saving < NOTABLE_SAVING;
    profile->npu_advice = arena_printf(
        arena, "Compiled for the next larger NPU, the %s, with the same memories, it %s.", larger->name,
        profile->larger_npu_is_no_faster ? arena_printf(arena, "does not save even %d%% of the cycles", NOTABLE_SAVING)
                                         : arena_printf(arena, "takes %.0f%% fewer cycles", saving));
}

static int by_sram(const void *a, const void *b) {
    const Figures *first = &((const Recompilation *)a)->figures, *second = &((const Recompilation *)b)->figures;
    int64_t difference = first->sram != second->sram ? first->sram - second->sram : first->cycles - second->cycles;
    return (difference > 0) - (difference < 0);
}

Table recompile_for_sram_curve(Arena *arena, const Baseline *baseline) {
    static const Column columns[] = {{"SRAM", "sram_bytes", COLUMN_BYTES}, {"Cycles", "cycles", COLUMN_COUNT}};
    enum { SMALLEST, FASTEST, GIVEN, BETWEEN, COUNT = BETWEEN + CURVE_BUDGETS };
    Recompilation *variants = new_variants(arena, baseline, COUNT);
    variants[GIVEN].figures = figures_of(baseline->model, baseline->cycles);
    variants[GIVEN].compiled = true;
    set_budget(&variants[SMALLEST], OPTIMISE_SIZE, target_sram_limit(&baseline->model->target));
    set_budget(&variants[FASTEST], OPTIMISE_PERFORMANCE, target_sram_limit(&baseline->model->target));
    measure_all(baseline, variants, GIVEN);

    // Budgets grow by a constant factor, since the first bytes help the most.
    double most = (double)variants[FASTEST].figures.sram;
    double least = fmax((double)variants[SMALLEST].figures.sram, most / 64);
    for (int i = 0; i < CURVE_BUDGETS && most > least; i++)
        set_budget(&variants[BETWEEN + i], OPTIMISE_PERFORMANCE,
                   (int64_t)(least * pow(most / least, (i + 1.0) / (CURVE_BUDGETS + 1))));
    if (most > least)
        measure_all(baseline, &variants[BETWEEN], CURVE_BUDGETS);

    qsort(variants, COUNT, sizeof *variants, by_sram);
    Table table = TABLE(arena, columns);
    int64_t best = INT64_MAX;
    for (const Recompilation *variant = variants; variant < variants + COUNT; variant++)
        if (variant->compiled && variant->figures.cycles < best) {
            best = variant->figures.cycles;
            table_integer(&table, variant->figures.sram);
            table_integer(&table, best);
        }
    return table;
}
