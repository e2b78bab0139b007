#include "sim/timing/pipeline/laps.h"

#include "sim/timing/pipeline/units.h"

// How far one lap gets through the operation.
typedef struct {
    const KernelPlan *plan;
    int64_t positions, blocks, jobs;
} LapLength;

static int64_t position_of(const KernelPlan *plan, const Job *job) {
    return job->block_index / plan->grid.blocks.depth;
}

static void skip_job(const Lap *lap, const LapLength *length, Job *job) {
    if (!lap->is_skipping)
        return;
    int64_t position = position_of(length->plan, job);
    Box from = position_box(length->plan, position);
    Box to = position_box(length->plan, position + lap->count * length->positions);
    job->index += lap->count * length->jobs;
    job->block_index += lap->count * length->blocks;
    job->block.y += to.y - from.y;
    job->block.x += to.x - from.x;
}

// Strips enter in a fixed order. So if the next to enter is the same, and a ring has as many, it has the same ones.
static void lap_ring(Lap *lap, const LapLength *length, Ring *ring, const Ring *then) {
    int64_t held = ring->added - ring->removed;
    lap_require(lap, held == then->added - then->removed);
    JobStrip strips[RING_SIZE];
    for (int i = 0; i < held && lap->count > 0; i++) {
        strips[i] = ring->strips[(ring->removed + i) % RING_SIZE];
        lap_deadline(lap, &strips[i].ready, then->strips[(then->removed + i) % RING_SIZE].ready);
        skip_job(lap, length, &strips[i].job);
    }
    lap_tally(lap, &ring->added, then->added);
    lap_tally(lap, &ring->removed, then->removed);
    for (int i = 0; i < held && lap->is_skipping; i++)
        ring->strips[(ring->removed + i) % RING_SIZE] = strips[i];
}

static void lap_stream(Lap *lap, ReadAhead *stream, const ReadAhead *then, int64_t bytes) {
    lap_require(lap, stream->train_bytes == then->train_bytes && stream->stretch.end == then->stretch.end);
    lap_limit(lap, stream->stretch.end - 1 - stream->buffer_bytes - stream->requested, bytes); // the last train differs
    for (int i = 0; i < ARRIVAL_HISTORY; i++) {
        // Nothing waits for a train that the consumer has passed.
        if (stream->arrivals[i].position < stream->wanted && then->arrivals[i].position < then->wanted)
            continue;
        lap_position(lap, &stream->arrivals[i].position, then->arrivals[i].position, bytes);
        lap_time(lap, &stream->arrivals[i].time, then->arrivals[i].time);
    }
    lap_position(lap, &stream->wanted, then->wanted, bytes);
    lap_position(lap, &stream->requested, then->requested, bytes);
    lap_deadline(lap, &stream->first_arrival, then->first_arrival);
}

static void lap_input(Lap *lap, const LapLength *length, InputUnit *input, const InputUnit *then) {
    lap_require(lap,
                input->operands_read == then->operands_read && input->strip.share_of_rows == then->strip.share_of_rows);
    lap_position(lap, &input->jobs_done, then->jobs_done, length->jobs);
    lap_deadline(lap, &input->filled, then->filled);
    lap_deadline(lap, &input->strip.ready, then->strip.ready);
    lap_ring(lap, length, &input->buffers, &then->buffers);
    if (!lap->is_skipping)
        return;
    Box from = job_input(length->plan->operation, &input->strip.job);
    input->rows.first -= input->strip.job.block.y;
    skip_job(lap, length, &input->strip.job);
    input->rows.first += input->strip.job.block.y;
    Box to = job_input(length->plan->operation, &input->strip.job);
    input->box.y += to.y - from.y;
    input->box.x += to.x - from.x;
}

static void lap_mac(Lap *lap, const LapLength *length, MacUnit *mac, const MacUnit *then) {
    lap_require(lap, mac->running == then->running && mac->within_block == then->within_block &&
                         mac->channels_done == then->channels_done && mac->tail == then->tail &&
                         mac->pass_weights == then->pass_weights);
    lap_time(lap, &mac->start, then->start);
    lap_deadline(lap, &mac->end, then->end);
    lap_position(lap, &mac->pass_start, then->pass_start, length->positions * length->plan->weights.pass_bytes);
    lap_ring(lap, length, &mac->accumulators, &then->accumulators);
    if (mac->running)
        skip_job(lap, length, &mac->strip.job);
}

static void lap_output(Lap *lap, const LapLength *length, OutputUnit *output, const OutputUnit *then) {
    lap_require(lap, output->running == then->running && output->from_accumulators == then->from_accumulators);
    lap_time(lap, &output->start, then->start);
    lap_deadline(lap, &output->end, then->end);
    lap_position(lap, &output->pass_start, then->pass_start, length->positions * length->plan->scales.pass_bytes);
}

static void lap_writes(Lap *lap, const LapLength *length, QueuedKernel *kernel, const QueuedKernel *then) {
    int64_t times[WRITE_HISTORY];
    for (int i = 0; i < WRITE_HISTORY; i++) {
        times[i] = kernel->write_times[(kernel->blocks_written + i) % WRITE_HISTORY];
        lap_deadline(lap, &times[i], then->write_times[(then->blocks_written + i) % WRITE_HISTORY]);
    }
    lap_position(lap, &kernel->blocks_written, then->blocks_written, length->blocks);
    for (int i = 0; i < WRITE_HISTORY && lap->is_skipping; i++)
        kernel->write_times[(kernel->blocks_written + i) % WRITE_HISTORY] = times[i];
}

static void lap_pipeline(Lap *lap, const LapLength *length, Pipeline *timing, const Pipeline *then) {
    const KernelPlan *plan = length->plan;
    QueuedKernel *kernel = kernel_at(timing, timing->input.kernel);
    const QueuedKernel *kernel_then = &then->kernels[kernel - timing->kernels];
    // Control stands still until its wake-up time, or until so few jobs are left that it can issue more.
    lap_limit(lap, timing->control.jobs - 1 - timing->control.job_queue - timing->input.jobs_done, length->jobs);
    lap_stream(lap, &timing->streams[CHANNEL_COMMANDS], &then->streams[CHANNEL_COMMANDS], 0);
    lap_stream(lap, &timing->streams[CHANNEL_WEIGHTS], &then->streams[CHANNEL_WEIGHTS],
               length->positions * plan->weights.pass_bytes);
    lap_stream(lap, &timing->streams[CHANNEL_SCALES], &then->streams[CHANNEL_SCALES],
               length->positions * plan->scales.pass_bytes);
    lap_input(lap, length, &timing->input, &then->input);
    lap_mac(lap, length, &timing->mac, &then->mac);
    lap_output(lap, length, &timing->output, &then->output);
    lap_writes(lap, length, kernel, kernel_then);
    if (keeps_records(&timing->core))
        lap_record(lap, &kernel->record, &kernel_then->record);
    lap_core(lap, &timing->core, &then->core);
}

// A short cut only: most states that differ do so here.
static bool looks_the_same(const Pipeline *timing, const Pipeline *then, const LapLength *length) {
    const ReadAhead *now = timing->streams, *old = then->streams;
    return now[CHANNEL_WEIGHTS].requested - old[CHANNEL_WEIGHTS].requested ==
               length->positions * length->plan->weights.pass_bytes &&
           now[CHANNEL_SCALES].requested - old[CHANNEL_SCALES].requested ==
               length->positions * length->plan->scales.pass_bytes &&
           timing->output.start - then->output.start == timing->core.now - then->core.now;
}

// Every position that a skipped lap would touch must be like the one a lap before it.
static void limit_to_alike(Lap *lap, const LapLength *length, const Pipeline *timing, const Pipeline *then) {
    const KernelPlan *plan = length->plan;
    int64_t present = position_of(plan, &timing->input.strip.job), last = present + lap->count * length->positions;
    int64_t position = then->kernels[then->input.kernel % PAIR].blocks_written / plan->grid.blocks.depth;
    for (position += length->positions; position <= last; position++)
        if (!positions_are_alike(&timing->core.machine, plan, position, position - length->positions))
            break;
    lap_limit(lap, position - 1 - present, length->positions);
}

static bool skip_laps(const LapWatch *watch, Pipeline *timing, const LapLength *length, int64_t until) {
    const Pipeline *then = &watch->start;
    const JobGrid *grid = &length->plan->grid;
    Lap lap = {then->core.now, timing->core.now, (grid->job_count - 1 - timing->input.strip.job.index) / length->jobs,
               false};
    lap_limit(&lap, until - lap.end, lap_cycles(&lap));
    lap_pipeline(&lap, length, timing, then);
    if (lap.count > 0)
        limit_to_alike(&lap, length, timing, then);
    lap_gates(&lap, &timing->core, &then->core, &watch->log);
    if (lap.count == 0)
        return false;
    timing->jobs_skipped += lap.count * length->jobs;
    lap.is_skipping = true;
    lap_pipeline(&lap, length, timing, then);
    lap_gates(&lap, &timing->core, &then->core, &watch->log);
    return true;
}

static bool has_only_worked_on(const Pipeline *timing, const Pipeline *then) {
    const CopyUnit *copy = &timing->copy;
    return timing->input.kernel == then->input.kernel && timing->control.next == then->control.next &&
           timing->control.phase == then->control.phase && copy->started == then->copy.started &&
           copy->finished == then->copy.finished && copy->trains_open == then->copy.trains_open;
}

// Laps are often whole rows, since the positions at the ends of a row are unlike the others.
static int64_t longer_lap(const JobGrid *grid, int64_t positions) {
    return 4 * positions > grid->blocks.width ? round_up(2 * positions, grid->blocks.width) : 2 * positions;
}

// This is Brent's way of finding a cycle: one state is kept, and is replaced after twice as long each time.
void watch_for_laps(LapWatch *watch, Pipeline *timing, int64_t until) {
    const InputUnit *input = &timing->input;
    const QueuedKernel *kernel = kernel_at(timing, input->kernel);
    const KernelPlan *plan = &kernel->plan;
    if (timing->core.observer || !input->has_job || input->kernel != timing->kernels_finished ||
        kernel->blocks_written == 0) {
        watch->is_on = false;
        return;
    }
    if (watch->is_on && has_only_worked_on(timing, &watch->start)) {
        int64_t jobs = input->strip.job.index - watch->start.input.strip.job.index;
        int64_t positions = jobs / (plan->grid.blocks.depth * (int64_t)plan->grid.jobs_per_block);
        int64_t blocks = positions * plan->grid.blocks.depth;
        LapLength length = {plan, positions, blocks, blocks * plan->grid.jobs_per_block};
        if (length.jobs == jobs && looks_the_same(timing, &watch->start, &length) &&
            skip_laps(watch, timing, &length, until))
            watch->longest = positions;
        else if (positions >= watch->longest)
            watch->longest = longer_lap(&plan->grid, watch->longest);
        else
            return;
    } else {
        watch->longest = 2;
    }
    watch->is_on = plan->grid.block_count - input->strip.job.block_index >
                   FEWEST_POSITIONS_TO_WATCH * (int64_t)plan->grid.blocks.depth;
    if (watch->is_on) {
        watch->start = *timing;
        start_beat_log(&watch->log, &timing->core);
    }
}
