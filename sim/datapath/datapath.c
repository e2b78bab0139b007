#include "common/isa/generation.h"
#include "common/isa/jobs.h"
#include "sim/datapath/inside.h"
#include "sim/datapath/window_plan.h"

#include <stdlib.h>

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
    const Scratch *all[] = {&datapath->weights,  &datapath->patch,    &datapath->taps,
                            &datapath->chain[0], &datapath->chain[1], &datapath->accumulators};
    for (int i = 0; i < COUNT_OF(all); i++)
        heap_free(all[i]->data);
    heap_free(datapath);
}

void *scratch_reserve(Scratch *scratch, size_t size, Error *error) {
    if (size <= scratch->size)
        return scratch->data;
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

static bool compute(Task *task, Error *error) {
    const Operation *operation = task->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    bool ends_narrow = operation->ofm.element_bytes <= 4 && arithmetic->double_shift == 0;
    if (!task->datapath->kernels || task->box.c % BRICK_DEPTH != 0 || !(ends_narrow || task->accumulators))
        return run_plain(task, error);
    if (can_run_argmax(operation))
        run_argmax(task);
    else if (!task->accumulators && can_run_pointwise(operation))
        run_pointwise(task);
    else if (can_run_resize(operation))
        run_resize(task);
    else if (multiplies_halves(operation))
        return run_halves(task, error);
    else
        return can_plan_windows(operation) ? run_windows(task, error) : run_plain(task, error);
    return true;
}

// Loading 32-bit accumulators only to put them out is a copy, which the pointwise kernels do.
static bool copies_words(const Task *task) {
    const Operation *operation = task->operation;
    return task->datapath->kernels && operation->kind == OPERATION_NULL_POOL &&
           operation->arithmetic.start == START_FROM_IFM2 && operation->ifm2.element_bytes == 4 &&
           operation->ifm2.is_signed && operation->ifm2.zero_point == 0 && !operation->ofm.is_absent;
}

static bool run_task(Task *task, Error *error) {
    const Operation *operation = task->operation;
    if (copies_words(task)) {
        Operation copy = *operation;
        copy.kind = OPERATION_SUM_POOL;
        copy.ifm = operation->ifm2;
        copy.arithmetic.start = START_RESET;
        copy.arithmetic.y = copy.arithmetic.x = ONE_TAP;
        copy.arithmetic.upscale = UPSCALE_NONE;
        task->operation = &copy;
        bool has_run = compute(task, error);
        task->operation = operation;
        return has_run;
    }
    if (!holds_accumulators(operation))
        return compute(task, error);
    if (!start_accumulators(task, error) || !compute(task, error))
        return false;
    if (!operation->ofm.is_absent)
        output_accumulators(task);
    return true;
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
    if (datapath->cache.bytes > cache_limit(memory))
        cache_clear(&datapath->cache);
    Task task = {datapath, operation, memory, memory->regions, &datapath->cache, .box = box};
    if (operation->kind == OPERATION_MATMUL) {
        cache_clear(&datapath->passing);
        task.cache = &datapath->passing;
    }
    InnerRegions inner;
    bool is_inside = needs_inner_regions(operation);
    if (!check_task(&task, error) || (is_inside && !map_inner_regions(&task, &inner, error)) || !run_task(&task, error))
        return false;
    if (is_inside)
        finish_inner_regions(&task, operation);
    datapath->kept = operation->ofm.is_absent ? whole : (Extent){0};
    if (task.divided_by_zero)
        return FAIL_CHECK(error,
                          "it divides by zero on this input, and what the hardware then does is not publicly known");
    *overflowed |= task.overflowed;
    return true;
}

bool datapath_run(Datapath *datapath, const Operation *operation, Memory *memory, bool *overflowed, Error *error) {
    if (operation->kind == OPERATION_DMA)
        return run_transfer(datapath->npu, &operation->dma, memory, error);
    return datapath_run_box(datapath, operation, (Box){.extent = operation->ofm.extent}, memory, overflowed, error);
}
