#include "viz/board/boot.h"

#include "common/base/quantity.h"
#include "common/base/text.h"
#include "compiler/api/details.h"
#include "viz/board/boot_report.h"
#include "viz/board/streams.h"
#include "viz/report/terminal.h"
#include "viz/request/save.h"
#include "viz/request/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { STREAMS_TOLD = 10 }; // whose findings are shown, since firmware may run one model without end

// An inference, to TFLite Micro and to ExecuTorch.
static const char *const inference_functions[] = {"_ZN6tflite16MicroInterpreter6InvokeEv",
                                                  "_ZN10executorch7runtime6Method7executeEv"};

static bool parse_address(const char *text, uint32_t *address) {
    int64_t value;
    bool is_valid = text_to_integer(text, &value) && value >= 0 && value <= UINT32_MAX;
    *address = is_valid ? (uint32_t)value : 0;
    return is_valid;
}

bool boot_add_load(Arena *arena, const char *text, BootRequest *request, Error *error) {
    const char *at = strrchr(text, '@');
    MemoryFile file = {0};
    if (!at || at == text || !parse_address(at + 1, &file.address))
        return FAIL(error, "'%s' is not FILE@ADDRESS, as in model.tflite@0x90000000", text);
    file.path = arena_printf(arena, "%.*s", (int)(at - text), text);
    PUSH(arena, &request->board.loads, file);
    return true;
}

bool boot_add_dump(Arena *arena, const char *text, BootRequest *request, Error *error) {
    const char *at = strrchr(text, '@'), *comma = at ? strchr(at, ',') : NULL;
    MemoryFile file = {0};
    int64_t size;
    if (!comma || at == text ||
        !parse_address(arena_printf(arena, "%.*s", (int)(comma - at - 1), at + 1), &file.address) ||
        !parse_size(comma + 1, &size, error))
        return FAIL(error, "'%s' is not FILE@ADDRESS,BYTES, as in scores.bin@0x93000000,1000", text);
    file.path = arena_printf(arena, "%.*s", (int)(at - text), text);
    file.contents.size = (size_t)size;
    PUSH(arena, &request->board.dumps, file);
    return true;
}

typedef struct {
    Arena *arena;
    const Arguments *arguments;
    FILE *uart;
    BootOutcome outcome;
    KeptStreams kept;
    int streams_told;
    StringList gaps_told;
    Error verdict; // the first fault or hazard
} Session;

static void show_output(void *context, Bytes text) {
    Session *session = context;
    fwrite(text.data, 1, text.size, session->uart);
    fflush(session->uart);
}

static void show_message(void *context, const char *line) {
    (void)context;
    say(stderr, "%s\n", line);
}

static void show_warning(void *context, const char *text) {
    (void)context;
    say_warning("%s", text);
}

static void tell_gaps(Session *session, const StringList *gaps) {
    StringList *told = &session->gaps_told;
    FOR_EACH (gap, gaps) {
        if (text_index(*gap, told->items, told->count) >= 0)
            continue;
        say_warning("%s", *gap);
        PUSH(session->arena, told, arena_printf(session->arena, "%s", *gap));
    }
}

static void tell_findings(Session *session, const Submission *submission, int64_t number) {
    const Findings *findings = &submission->run.findings;
    Error verdict = {0};
    bool is_first_failure = session->verdict.kind == ERROR_NONE && (submission->fault || findings->hazards.count);
    if (!(submission->fault || findings->hazards.count || findings->warnings.count) ||
        (session->streams_told++ >= STREAMS_TOLD && !is_first_failure))
        return;
    const char *label = arena_printf(session->arena, "stream %lld, at 0x%llx", (long long)number,
                                     (unsigned long long)submission->address);
    if (submission->fault) {
        say_message(STYLE_BAD, "fault", "%s: %s", label, submission->fault);
        error_set(&verdict, ERROR_CHECK, "%s: the NPU stopped at a fault", label);
    } else {
        summary_judge_findings(label, findings, &verdict);
    }
    if (is_first_failure)
        session->verdict = verdict;
}

static bool hear_submission(void *context, const Submission *submission, Error *error) {
    Session *session = context;
    BootOutcome *outcome = &session->outcome;
    int64_t number = outcome->result.streams - 1;
    tell_gaps(session, &submission->gaps);
    tell_findings(session, submission, number);
    outcome->faults += submission->fault != NULL;
    outcome->hazards += submission->fault ? 0 : submission->run.findings.hazards.count;
    outcome->warnings += submission->run.findings.warnings.count;
    outcome->target.platform = submission->platform;
    return !streams_wanted(session->arguments) || submission->fault ||
           streams_keep(session->arena, &session->kept, outcome->target.npu, submission, number, error);
}

static bool read_files(Arena *arena, const Arguments *arguments, BootRequest *request, Error *error) {
    FOR_EACH (file, &request->board.loads)
        if (!file_read(arena, file->path, &file->contents, error))
            return false;
    FOR_EACH (file, &request->board.dumps) {
        if (!save_allowed(arguments, file->path, error))
            return false;
        for (const MemoryFile *other = request->board.dumps.items; other < file; other++)
            if (path_same_file(other->path, file->path))
                return FAIL(error, "two dumps both write to '%s'", file->path);
    }
    return true;
}

static bool choose_functions(Arena *arena, const Firmware *firmware, StringList *functions, Error *error) {
    FOR_EACH (name, functions)
        if (!firmware_function(firmware, *name))
            return FAIL(error, "%s has no function '%s'; it may be inlined, mangled or stripped", firmware->path,
                        *name);
    bool has_own = functions->count > 0;
    for (int i = 0; !has_own && i < COUNT_OF(inference_functions); i++)
        PUSH(arena, functions, inference_functions[i]);
    return true;
}

static bool prepare(Session *session, BootRequest *request, Error *error) {
    Arena *arena = session->arena;
    BoardOptions *board = &request->board;
    Firmware *firmware = NEW(arena, Firmware);
    CompileOptions resolved;
    NpusimOptions options = session->arguments->options;
    if (!options_resolve(arena, &options, &resolved, error) ||
        !firmware_read(arena, request->firmware, firmware, error) ||
        !read_files(arena, session->arguments, request, error))
        return false;
    if (!options.accelerator_config && !resolved.target.platform.npu) {
        options.accelerator_config = BOOT_DEFAULT_NPU;
        if (!options_resolve(arena, &options, &resolved, error))
            return false;
    }
    Target *target = &session->outcome.target;
    *target = resolved.target;
    session->outcome.has_own_functions = board->functions.count > 0;
    board->firmware = firmware;
    board->device = (DeviceOptions){target->npu, options.platform ? &target->platform : NULL,
                                    .keep_memory = streams_wanted(session->arguments)};
    board->observer = (BoardObserver){show_output, show_message, show_warning, hear_submission, session};
    return choose_functions(arena, firmware, &board->functions, error);
}

// The UART's file is a log, so it is kept however the run ends.
static bool run_with_uart(Session *session, BootRequest *request, Error *error) {
    const char *input = request->uart_input;
    bool is_file = input && strcmp(input, "-") != 0;
    int descriptor = is_file ? open(input, O_RDONLY | O_CLOEXEC) : input ? STDIN_FILENO : -1;
    if (input && descriptor < 0)
        return FAIL(error, "%s: %s", input, strerror(errno));
    request->board.input = descriptor;
    const char *log = request->uart_output;
    bool ran = !log || save_allowed(session->arguments, log, error);
    session->uart = log && ran ? fopen(log, "we") : session->arguments->results;
    ran = ran && (session->uart || FAIL(error, "%s: %s", log, strerror(errno))) &&
          board_run(session->arena, &request->board, &session->outcome.result, error);
    if (session->uart && session->uart != session->arguments->results &&
        (ferror(session->uart) | fclose(session->uart)) && ran)
        ran = FAIL(error, "%s: %s", log, strerror(errno));
    if (is_file)
        close(descriptor);
    return ran;
}

static bool judge(const Session *session, const BootRequest *request, Error *error) {
    const BoardResult *result = &session->outcome.result;
    if (result->end == END_EXIT && result->exit_status) {
        int status = result->exit_status & 0xFF;
        error_set(error, (ErrorKind)(status ? status : 1), "the firmware exited with status %d", result->exit_status);
        return false;
    }
    if (session->verdict.kind != ERROR_NONE) {
        *error = session->verdict;
        return false;
    }
    if (result->mismatch)
        return FAIL_CHECK(error, "%s", result->mismatch);
    if (result->end == END_FAULT)
        return FAIL_CHECK(error, "the CPU is stuck in a fault's handler, at %s", result->place);
    if (result->end == END_RESET)
        return FAIL_CHECK(error, "the firmware reset the board, at %s; npusim does not boot it again", result->place);
    if (result->end == END_TIME_LIMIT && request->expects_time_limit)
        say_note("the time limit ended the run, with the CPU at %s", result->place);
    return result->end != END_TIME_LIMIT || request->expects_time_limit ||
           FAIL_CHECK(error, "the time limit ended the run, with the CPU at %s", result->place);
}

bool boot_firmware(Arena *arena, const Arguments *given, BootRequest *request, Error *error) {
    Arguments *arguments = arena_copy(arena, given, sizeof *given);
    FOR_EACH (file, &request->board.loads)
        PUSH(arena, &arguments->input_files, file->path);
    Session session = {arena, .arguments = arguments};
    if (!prepare(&session, request, error))
        return false;
    if (request->board.debugger_socket)
        say_note("waiting for GDB: gdb-multiarch %s -ex 'target remote %s'", request->firmware,
                 request->board.debugger_socket);
    if (!run_with_uart(&session, request, error))
        return false;
    FOR_EACH (file, &request->board.dumps)
        if (!save_bytes(arguments, file->path, file->contents, error))
            return false;
    if (!request->is_quiet)
        boot_print_summary(arena, stderr, &session.outcome);
    bool saved = boot_save_report(arguments, &session.outcome, error) &&
                 streams_report(arena, arguments, &request->board, &session.kept, error);
    return judge(&session, request, error) && saved;
}
