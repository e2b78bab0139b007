#include "common/isa/generation.h"
#include "common/isa/jobs.h"
#include "sim/datapath/inside.h"
#include "sim/datapath/window_plan.h"

#include <stdlib.h>

enum { MAX_PLAN_BYTES = 64 << 20 };

// Streams that are computed at run time could otherwise fill the cache without end.
static size_t cache_limit(const Memory *memory) {
    enum { LEAST = 32 << 20, MOST = 512 << 20, FOR_EACH_CONSTANT_BYTE = 64 };
    return (size_t)min64(LEAST + FOR_EACH_CONSTANT_BYTE * (int64_t)memory->regions[0].size, MOST);
}

const char *kernels_name(KernelChoice choice) {
    static const char *const names[KERNELS_COUNT] = {"best", "plain", "portable", "avx2", "avx512", "neon", "dotprod"};
    return names[choice];
}

static const Kernels *kernels_named(KernelChoice choice) {
    switch (choice) {
    case KERNELS_PORTABLE:
        return portable_kernels();
    case KERNELS_AVX2:
        return avx2_kernels();
    case KERNELS_AVX512:
        return avx512_kernels();
    case KERNELS_NEON:
        return neon_kernels();
    case KERNELS_DOTPROD:
        return dotprod_kernels();
    default:
        return NULL;
    }
}

static const Kernels *kernels_for(KernelChoice choice) {
    if (choice != KERNELS_BEST)
        return kernels_named(choice);
    KernelChoice best = KERNELS_COUNT - 1;
    while (!kernels_named(best))
        best--;
    return kernels_named(best);
}

bool kernels_available(KernelChoice choice) {
    return choice == KERNELS_PLAIN || kernels_for(choice);
}

Datapath *datapath_create(const NpuConfig *npu, KernelChoice choice) {
    Datapath *datapath = heap_alloc(sizeof *datapath + _Alignof(Batch) + sizeof(Batch));
    uint8_t *after = (uint8_t *)(datapath + 1);
    datapath->npu = npu;
    datapath->kernels = kernels_for(choice);
    datapath->batch = (Batch *)(after + -(uintptr_t)after % _Alignof(Batch));
    fill_sigmoid_curve(datapath->curve);
    return datapath;
}

void datapath_destroy(Datapath *datapath) {
    if (!datapath)
        return;
    cache_clear(&datapath->cache);
    cache_clear(&datapath->passing);
    cache_clear(&datapath->plans);
    const Scratch *all[] = {&datapath->weights,  &datapath->patch,    &datapath->taps,
                            &datapath->chain[0], &datapath->chain[1], &datapath->accumulators};
    for (int i = 0; i < COUNT_OF(all); i++)
        heap_free(all[i]->data);
    heap_free(datapath);
}

void *scratch_reserve(Datapath *datapath, Scratch *scratch, size_t size, Error *error) {
    if (size <= scratch->size)
        return scratch->data;
    datapath->plans_are_stale = true;
    heap_free(scratch->data);
    scratch->data = heap_try_alloc(size, true, NULL);
    scratch->size = scratch->data ? size : 0;
    if (!scratch->data)
        error_set(error, ERROR_REQUEST, "there is not enough memory for the %zu bytes that the operation needs", size);
    return scratch->data;
}

static bool check_task(Task *task, Error *error) {
    const Operation *operation = task->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    const Memory *memory = task->memory;
    int32_t most_taps = limits_of(task->datapath->npu)->pool.area;
    if ((int64_t)arithmetic->y.taps * arithmetic->x.taps > most_taps)
        return FAIL_CHECK(error, "the kernel is %dx%d, but no operation supports more than %d taps", arithmetic->y.taps,
                          arithmetic->x.taps, most_taps);
    int operand_bytes = arithmetic->start == START_FROM_IFM2 ? 0 : operation->ifm2.element_bytes;
    int widest = (int)max64(operation->ifm.element_bytes, operand_bytes);
    if ((has_weights(operation->kind) || operation->kind == OPERATION_MATMUL) && widest >= 4)
        return FAIL_CHECK(error, "the IFM has %d-bit elements, but a convolution takes 8 or 16 bits", 8 * widest);
    if (widest == 8)
        return FAIL_CHECK(error,
                          "an operand has 64-bit elements, and what the hardware then computes is not publicly known");
    return check_map(memory, &operation->ifm, "IFM", false, error) &&
           (!reads_ifm2(operation) || check_map(memory, &operation->ifm2, "IFM2", false, error)) &&
           check_map(memory, &operation->ofm, "OFM", true, error) &&
           (!has_weights(operation->kind) || find_weight_streams(operation, memory, task->weight_streams, error)) &&
           (!reads_scale_records(operation) || find_scale_streams(operation, memory, task->scale_streams, error)) &&
           (operation->ofm.is_absent ||
            prepare_output_stage(operation, memory->tables, task->datapath->curve, &task->stage, error));
}

static void choose_method(Task *task) {
    const Operation *operation = task->operation;
    bool ends_narrow = operation->ofm.element_bytes <= 4 && operation->arithmetic.double_shift == 0;
    task->method = run_plain;
    if (!task->datapath->kernels || task->box.c % BRICK_DEPTH != 0 || !(ends_narrow || task->holds_accumulators))
        return;
    if (can_run_argmax(operation))
        task->method = run_argmax;
    else if (!task->holds_accumulators && can_run_pointwise(operation))
        task->method = run_pointwise;
    else if (can_run_resize(operation))
        task->method = run_resize;
    else if (multiplies_halves(operation))
        task->method = run_halves;
    else if (can_plan_windows(operation))
        task->method = run_windows;
}

// Loading 32-bit accumulators only to put them out is a copy, which the pointwise kernels do.
static bool copies_words(const Task *task) {
    const Operation *operation = task->operation;
    return task->datapath->kernels && operation->kind == OPERATION_NULL_POOL &&
           operation->arithmetic.start == START_FROM_IFM2 && operation->ifm2.element_bytes == 4 &&
           operation->ifm2.is_signed && operation->ifm2.zero_point == 0 && !operation->ofm.is_absent;
}

static void restate_as_copy(Task *task, Operation *copy) {
    *copy = *task->operation;
    copy->kind = OPERATION_SUM_POOL;
    copy->ifm = copy->ifm2;
    copy->arithmetic.start = START_RESET;
    copy->arithmetic.y = copy->arithmetic.x = ONE_TAP;
    copy->arithmetic.upscale = UPSCALE_NONE;
    task->operation = copy;
}

// All that depends on the registers alone. A task that is not kept may point into `spare`.
static bool prepare_task(Task *task, InnerRegions *spare, Error *error) {
    Datapath *datapath = task->datapath;
    task->regions = task->memory->regions;
    task->cache = task->operation->kind == OPERATION_MATMUL ? &datapath->passing : &datapath->cache;
    task->is_inside = needs_inner_regions(task->operation);
    task->newest_link = datapath->newest_link;
    bool is_copy = copies_words(task);
    InnerRegions *inner = task->is_kept && (task->is_inside || is_copy) ? task_keep(task, sizeof *inner) : spare;
    if (!check_task(task, error) || (task->is_inside && !map_inner_regions(task, inner, error)))
        return false;
    if (is_copy)
        restate_as_copy(task, &inner->operation);
    task->holds_accumulators = !is_copy && holds_accumulators(task->operation);
    choose_method(task);
    return true;
}

static inline bool run_task(Task *task, const Operation *original, bool *overflowed, Error *error) {
    task->overflowed = task->divided_by_zero = false;
    if (task->cache == &task->datapath->passing)
        cache_clear(task->cache);
    if ((task->holds_accumulators && !start_accumulators(task, error)) || !task->method(task, error))
        return false;
    if (task->holds_accumulators && !original->ofm.is_absent)
        output_accumulators(task);
    if (task->is_inside)
        finish_inner_regions(task, original);
    task->datapath->kept = original->ofm.is_absent ? original->ofm.extent : (Extent){0};
    if (task->divided_by_zero)
        return FAIL_CHECK(error,
                          "it divides by zero on this input, and what the hardware then does is not publicly known");
    *overflowed |= task->overflowed;
    return true;
}

// Before an operation, when nothing points into what is freed.
static inline void drop_what_is_stale(Datapath *datapath, const Memory *memory) {
    if (datapath->cache.bytes > cache_limit(memory)) {
        cache_clear(&datapath->cache);
        datapath->plans_are_stale = true;
    }
    if (datapath->plans_are_stale) {
        cache_clear(&datapath->plans);
        datapath->plans_are_stale = false;
        datapath->epoch++;
    }
}

// False if nothing is left.
static bool clip_axis(int32_t *start, int32_t *length, int32_t limit) {
    int64_t end = min64((int64_t)*start + *length, limit);
    *start = (int32_t)max64(*start, 0);
    *length = (int32_t)max64(end - *start, 0);
    return *length > 0;
}

bool datapath_run_box(Datapath *datapath, const Operation *operation, Box box, Memory *memory, bool *overflowed,
                      Error *error) {
    Extent whole = operation->ofm.extent;
    if (!is_kernel_operation(operation->kind) || !clip_axis(&box.y, &box.extent.height, whole.height) ||
        !clip_axis(&box.x, &box.extent.width, whole.width) || !clip_axis(&box.c, &box.extent.depth, whole.depth))
        return true;
    drop_what_is_stale(datapath, memory);
    Task task = {datapath, operation, .box = box, .memory = memory};
    InnerRegions spare;
    return prepare_task(&task, &spare, error) && run_task(&task, operation, overflowed, error);
}

bool datapath_run(Datapath *datapath, const Operation *operation, Memory *memory, bool *overflowed, Error *error) {
    if (operation->kind == OPERATION_DMA)
        return check_transfer(datapath->npu, &operation->dma, memory, error) &&
               run_transfer(datapath->npu, &operation->dma, memory, error);
    return datapath_run_box(datapath, operation, (Box){.extent = operation->ofm.extent}, memory, overflowed, error);
}

// A single run would gain nothing from the memory that plans take, so an operation's first run keeps none.
static bool run_without_plan(Datapath *datapath, const Operation *operation, KeptPlan *kept, Memory *memory,
                             bool *overflowed, Error *error) {
    if (kept->has_run && operation->kind == OPERATION_DMA)
        return run_transfer(datapath->npu, &operation->dma, memory, error);
    if (!kept->has_run || !is_kernel_operation(operation->kind) || extent_elements(operation->ofm.extent) == 0 ||
        datapath->plans.bytes > MAX_PLAN_BYTES)
        return kept->has_run = datapath_run(datapath, operation, memory, overflowed, error);
    Task fresh = {datapath, operation, .is_kept = true, .box = whole_box(&operation->ofm), .memory = memory};
    if (!prepare_task(&fresh, NULL, error))
        return false;
    kept->task = memcpy(task_keep(&fresh, sizeof fresh), &fresh, sizeof fresh);
    kept->epoch = datapath->epoch;
    return run_task(kept->task, operation, overflowed, error);
}

bool datapath_run_kept(Datapath *datapath, const Operation *operation, KeptPlan *kept, Memory *memory, bool *overflowed,
                       Error *error) {
    drop_what_is_stale(datapath, memory);
    Task *task = kept->task;
    if (!task || kept->epoch != datapath->epoch || (task->is_inside && task->newest_link != datapath->newest_link))
        return run_without_plan(datapath, operation, kept, memory, overflowed, error);
    return run_task(task, operation, overflowed, error);
}
