#include "common/base/integers.h"
#include "common/base/parallel.h"
#include "compiler/api/details.h"
#include "viz/cli/commands.h"
#include "viz/report/progress.h"
#include "viz/request/save.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// Cases run in batches, so that what is reported does not depend on the threads.
enum { BATCH = 256 };

typedef struct {
    Arena arena; // empty unless the case failed
    FuzzResult result;
    Error error;
    bool tried;
    double seconds; // of processor time
} Slot;

typedef struct {
    const Arguments *arguments;
    uint64_t first_seed; // of the batch
    Slot *slots;
    Progress progress;
    int64_t cases, operators, cpu_operators, proved_operators;
    int failures;
    uint64_t slowest_seed;
    double longest_seconds;
    bool kinds[TOSA_CODE_END];
    cJSON *failure_reports;
} Campaign;

// A crash is a finding too, and is worth nothing without its seed.
static _Thread_local char crash_note[96];

static void tell_crash(int signal_number) {
    ssize_t written = write(STDERR_FILENO, crash_note, strlen(crash_note));
    (void)written;
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void watch_for_crashes(void) {
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
    for (int i = 0; i < COUNT_OF(signals); i++) {
        // A sanitizer's handler says more.
        struct sigaction before;
        if (sigaction(signals[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            signal(signals[i], tell_crash);
    }
}

static void try_case(const Arguments *arguments, Slot *slot, uint64_t seed, bool shrink) {
    snprintf(crash_note, sizeof crash_note, "npusim: error: crashed in 'npusim fuzz --seed %" PRIu64 " --count 1%s'\n",
             seed, arguments->fuzz.tosa ? " --tosa" : "");
    NpusimError failure;
    const NpusimReport *report = report_free_with(
        &slot->arena, report_fuzz_case(seed, shrink, arguments->fuzz.tosa, arguments->fuzz.npu, &failure));
    slot->tried = report || FROM_LIBRARY(&slot->error, &failure);
    slot->result = report ? report_details(report)->fuzz : (FuzzResult){0};
    crash_note[0] = '\0';
}

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void try_slot(void *context, int index, int worker) {
    (void)worker;
    Campaign *campaign = context;
    Slot *slot = &campaign->slots[index];
    double start = thread_seconds();
    try_case(campaign->arguments, slot, campaign->first_seed + (uint64_t)index, false);
    slot->seconds = thread_seconds() - start;
    if (!slot->tried || !slot->result.fault)
        arena_free(&slot->arena);
    progress_advance(&campaign->progress);
}

static bool report_failure(Campaign *campaign, Slot *slot, uint64_t seed, Error *error) {
    const Arguments *arguments = campaign->arguments;
    if (!arguments->fuzz.no_shrink)
        try_case(arguments, slot, seed, true);
    if (!slot->tried) {
        *error = slot->error;
        return false;
    }
    const FuzzResult *result = &slot->result;
    const char *path =
        path_join(&slot->arena, arguments->output_dir,
                  arena_printf(&slot->arena, "fuzz_%" PRIu64 ".%s", seed, arguments->fuzz.tosa ? "tosa" : "json"));
    progress_clear(&campaign->progress);
    say_styled(arguments->results, STYLE_BAD, "Seed %" PRIu64, seed);
    say(arguments->results, ": %s\n    npusim verify %s %s\n", result->fault, path, result->options);
    fflush(arguments->results);
    cJSON *report = json_append_object(campaign->failure_reports);
    json_add_integer(report, "seed", (int64_t)seed);
    json_add_text(report, "fault", result->fault);
    json_add_text(report, "network", path);
    json_add_text(report, "options", result->options);
    campaign->failures++;
    return save_bytes(arguments, path, result->network, error);
}

static bool is_over(const Campaign *campaign) {
    return campaign->cases == campaign->arguments->fuzz.count ||
           campaign->failures == campaign->arguments->fuzz.max_failures;
}

static void count_case(Campaign *campaign, const Slot *slot, uint64_t seed) {
    campaign->cases++;
    campaign->operators += slot->result.operators;
    campaign->proved_operators += slot->result.proved_operators;
    campaign->cpu_operators += slot->result.cpu_operators;
    for (int code = 0; code < TOSA_CODE_END; code++)
        campaign->kinds[code] |= slot->result.operator_kinds[code / 64] >> code % 64 & 1;
    if (slot->seconds > campaign->longest_seconds) {
        campaign->longest_seconds = slot->seconds;
        campaign->slowest_seed = seed;
    }
}

static bool run_batch(Campaign *campaign, Error *error) {
    int count = (int)min64(BATCH, campaign->arguments->fuzz.count - campaign->cases);
    parallel_for(campaign->arguments->options.threads, count, try_slot, campaign);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        Slot *slot = &campaign->slots[i];
        if (ok && !is_over(campaign)) {
            count_case(campaign, slot, campaign->first_seed + (uint64_t)i);
            if (!slot->tried || slot->result.fault)
                ok = report_failure(campaign, slot, campaign->first_seed + (uint64_t)i, error);
        }
        arena_free(&slot->arena);
    }
    campaign->first_seed += (uint64_t)count;
    return ok;
}

static bool fuzz(Arena *arena, const Arguments *arguments, Error *error) {
    cJSON *report = report_create(arguments);
    Campaign campaign = {.arguments = arguments,
                         .first_seed = (uint64_t)arguments->seed,
                         .slots = NEW_ARRAY(arena, Slot, BATCH),
                         .progress = progress_start("Fuzzing", arguments->fuzz.count),
                         .failure_reports = cJSON_AddArrayToObject(report, "failures")};
    watch_for_crashes();
    bool ok = true;
    while (ok && !is_over(&campaign))
        ok = run_batch(&campaign, error);
    progress_clear(&campaign.progress);
    if (!ok) {
        cJSON_Delete(report);
        return false;
    }
    int kinds = 0;
    for (int code = 0; code < TOSA_CODE_END; code++)
        kinds += campaign.kinds[code];
    say(arguments->results, "%s with %s of %d kinds, %s of them left to the CPU and %s proved, in %s: ",
        counted_text(arena, campaign.cases, "network"), counted_text(arena, campaign.operators, "operator"), kinds,
        count_text(arena, campaign.cpu_operators), count_text(arena, campaign.proved_operators),
        seconds_text(arena, seconds_now() - campaign.progress.start));
    say_styled(arguments->results, campaign.failures ? STYLE_BAD : STYLE_GOOD, "%s\n",
               counted_text(arena, campaign.failures, "failure"));
    say(arguments->results, "The slowest was seed %" PRIu64 ", at %s\n", campaign.slowest_seed,
        seconds_text(arena, campaign.longest_seconds));
    json_add_integer(report, "seed", arguments->seed);
    json_add_integer(report, "networks", campaign.cases);
    json_add_integer(report, "operators", campaign.operators);
    json_add_integer(report, "operator_kinds", kinds);
    json_add_integer(report, "proved_operators", campaign.proved_operators);
    json_add_integer(report, "cpu_operators", campaign.cpu_operators);
    return save_json(arguments, report, error) &&
           (!campaign.failures ||
            FAIL_CHECK(error, "the compiler or the simulator is at fault; the networks that show it are in %s",
                       arguments->output_dir));
}

const Command fuzz_command = {
    .name = "fuzz",
    .bit = FOR_FUZZ,
    .operands = "",
    .summary = "Test the compiler and simulator on random networks",
    .description =
        "Makes up networks that lean on the hardware's limits, and compiles each for a random NPU, memory mode, "
        "budget and set of disabled passes. Each must equal the reference and draw no finding. A network "
        "that fails is shrunk and saved as JSON or .tosa. The networks are those of --seed and the seeds after it.",
    .examples = {{"--count 100000", "A long run"}, {"--seed 4711 --count 1", "One network again"}},
    .run = fuzz,
};
