// The FVP's options and -C parameters. Each is honoured, or cannot change a result, or is refused by name.
#include "viz/board/fvp.h"

#include "common/base/file.h"
#include "common/base/text.h"
#include "viz/report/terminal.h"

#include <fnmatch.h>
#include <getopt.h>
#include <string.h>

typedef struct {
    const char *pattern; // of the name, after FVP_ or VHT_
    const char *product;
    int macs;
    bool has_board;
} FvpName;

static const FvpName fvp_names[] = {
    {"Corstone_SSE-300_Ethos-U65", "u65", 256, true}, {"Corstone_SSE-300_Ethos-U55", "u55", 128, true},
    {"Corstone_SSE-300", "u55", 128, true},           {"Corstone_SSE-310_Ethos-U65", "u65", 256, false},
    {"Corstone_SSE-310*", "u55", 256, false},         {"Corstone_SSE-315*", "u65", 256, false},
    {"Corstone_SSE-320*", "u85", 256, false},
};

static const FvpName *fvp_name(const char *program) {
    const char *name = basename(program);
    if (strncmp(name, "FVP_", 4) != 0 && strncmp(name, "VHT_", 4) != 0)
        return NULL;
    for (int i = 0; i < COUNT_OF(fvp_names); i++)
        if (fnmatch(fvp_names[i].pattern, name + 4, 0) == 0)
            return &fvp_names[i];
    return NULL;
}

bool is_named_fvp(const char *program) {
    return fvp_name(program) != NULL;
}

typedef enum {
    SETS_MACS,
    SETS_NPU_ARGUMENTS,
    SETS_UART_OUTPUT,
    SETS_UART_INPUT,
    SETS_END_ON_EOT,
    SETS_END_TEXT,
    SETS_SEMIHOSTING,
    SETS_COMMAND_LINE,
    SETS_FOLDER,
    SETS_HEAP_BASE, // these four are in the order of SYS_HEAPINFO's
    SETS_HEAP_LIMIT,
    SETS_STACK_BASE,
    SETS_STACK_LIMIT,
    SETS_VECTOR_TABLE,
    MUST_BE_ON, // a switch of the FVP's for something that the board always has
    HAS_NO_EFFECT,
} ParameterKind;

static const struct {
    const char *pattern;
    ParameterKind kind;
} parameters[] = {
    {"*ethosu.num_macs", SETS_MACS},
    {"*ethosu.extra_args", SETS_NPU_ARGUMENTS},
    {"mps[34]_board.uart0.out_file", SETS_UART_OUTPUT},
    {"mps[34]_board.uart0.in_file", SETS_UART_INPUT},
    {"mps[34]_board.uart0.shutdown_on_eot", SETS_END_ON_EOT},
    {"mps[34]_board.uart0.shutdown_tag", SETS_END_TEXT},
    {"*cpu0.semihosting-enable", SETS_SEMIHOSTING},
    {"*cpu0.semihosting-cmd_line", SETS_COMMAND_LINE},
    {"*cpu0.semihosting-cwd", SETS_FOLDER},
    {"*cpu0.semihosting-heap_base", SETS_HEAP_BASE},
    {"*cpu0.semihosting-heap_limit", SETS_HEAP_LIMIT},
    {"*cpu0.semihosting-stack_base", SETS_STACK_BASE},
    {"*cpu0.semihosting-stack_limit", SETS_STACK_LIMIT},
    {"*cpu0.INITSVTOR", SETS_VECTOR_TABLE},
    {"*cpu0.FPU", MUST_BE_ON},
    {"mps[34]_board.uart[0-9].unbuffered_output", HAS_NO_EFFECT},
    {"mps[34]_board.uart[1-9].out_file", HAS_NO_EFFECT},
    {"mps[34]_board.telnetterminal[0-9].*", HAS_NO_EFFECT},
    {"mps[34]_board.visualisation.*", HAS_NO_EFFECT},
    {"vis_hdlcd.*", HAS_NO_EFFECT},
};

void fvp_list_parameters(FILE *stream) {
    for (int i = 0; i < COUNT_OF(parameters); i++)
        say(stream, "%s%s\n", parameters[i].pattern, parameters[i].kind == HAS_NO_EFFECT ? "  # has no effect" : "");
}

// Scripts that use no shell pass their quotes on.
static char *unquoted(Arena *arena, const char *text) {
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && strchr(" \t\r", text[length - 1]))
        length--;
    bool is_quoted = length >= 2 && strchr("'\"", text[0]) && text[length - 1] == text[0];
    return arena_printf(arena, "%.*s", (int)length - 2 * is_quoted, text + is_quoted);
}

static bool read_number(const char *text, uint32_t *number, Error *error) {
    int64_t value = text_same_name(text, "true");
    bool is_valid =
        value || text_same_name(text, "false") || (text_to_integer(text, &value) && value >= 0 && value <= UINT32_MAX);
    *number = (uint32_t)value;
    return is_valid || FAIL(error, "'%s' is not a number", text);
}

static bool set_number(Arena *arena, FvpCommand *command, ParameterKind kind, uint32_t number, Error *error) {
    BoardOptions *board = &command->boot.board;
    switch (kind) {
    case SETS_MACS:
        command->npu = arena_printf(arena, "ethos-%s-%u", fvp_name(command->name)->product, number);
        return npu_config_named(command->npu) || FAIL(error, "there is no %s", command->npu);
    case SETS_END_ON_EOT:
        board->ends_on_eot = number;
        return true;
    case SETS_SEMIHOSTING:
        board->semihosting = number;
        return true;
    case SETS_VECTOR_TABLE:
        return number == 0 || number == 0x10000000 || FAIL(error, "npusim's board can start only from its ITCM");
    case MUST_BE_ON:
        return number || FAIL(error, "npusim's board cannot switch that off");
    default:
        board->heap_info[kind - SETS_HEAP_BASE] = number;
        return true;
    }
}

static bool set_value(Arena *arena, FvpCommand *command, ParameterKind kind, const char *value, Error *error) {
    BootRequest *boot = &command->boot;
    const char *text = *value ? value : NULL;
    uint32_t number;
    switch (kind) {
    case SETS_NPU_ARGUMENTS: // --fast makes the FVP's counts wrong; npusim's are the same either way
        return !text || strcmp(text, "--fast") == 0 || FAIL(error, "npusim takes only --fast, and not '%s'", text);
    case SETS_UART_OUTPUT:
        boot->uart_output = text && strcmp(text, "-") != 0 ? text : NULL;
        return true;
    case SETS_UART_INPUT:
        boot->uart_input = text;
        return true;
    case SETS_END_TEXT:
        boot->board.end_text = text;
        return true;
    case SETS_COMMAND_LINE:
        boot->board.command_line = text;
        return true;
    case SETS_FOLDER:
        boot->board.folder = text;
        return true;
    case HAS_NO_EFFECT:
        return true;
    default:
        return read_number(value, &number, error) && set_number(arena, command, kind, number, error);
    }
}

static bool set_parameter(Arena *arena, FvpCommand *command, const char *setting, Error *error) {
    const char *equals = strchr(setting, '=');
    if (!equals)
        return FAIL(error, "-C: '%s' is not NAME=VALUE", setting);
    const char *name = unquoted(arena, arena_printf(arena, "%.*s", (int)(equals - setting), setting));
    for (int i = 0; i < COUNT_OF(parameters); i++)
        if (fnmatch(parameters[i].pattern, name, 0) == 0)
            return set_value(arena, command, parameters[i].kind, unquoted(arena, equals + 1), error) ||
                   FAIL_IN(error, "-C %s", name);
    return FAIL(error,
                "-C %s: npusim cannot honour this parameter, which may change the result; --list-params shows "
                "those that it takes",
                name);
}

// One setting to a line. A # starts a comment, except within quotes.
static bool read_settings(Arena *arena, FvpCommand *command, const char *path, Error *error) {
    Bytes file;
    if (!file_read(arena, path, &file, error))
        return false;
    char *rest = text_decode(arena, file);
    if (!rest)
        return FAIL(error, "%s: this is not text", path);
    for (char *line; (line = strtok_r(rest, "\r\n", &rest));) {
        char quote = 0, *end = line;
        for (; *end && (quote || *end != '#'); end++)
            if (*end == quote || (!quote && strchr("'\"", *end)))
                quote = quote ? 0 : *end;
        *end = 0;
        if (line[strspn(line, " \t")] && !set_parameter(arena, command, line, error))
            return FAIL_IN(error, "%s", path);
    }
    return true;
}

// From "cpu0=FILE@Memory:ADDRESS" to "FILE@ADDRESS". The board has one CPU and one space of addresses.
static const char *plain_file(Arena *arena, const char *text) {
    const char *equals = strchr(text, '=');
    if (equals && fnmatch("*cpu[0*]", arena_printf(arena, "%.*s", (int)(equals - text), text), FNM_PATHNAME) == 0)
        text = equals + 1;
    const char *at = strrchr(text, '@'), *colon = at ? strchr(at, ':') : NULL;
    return colon ? arena_printf(arena, "%.*s@%s", (int)(at - text), text, colon + 1) : text;
}

static bool set_firmware(Arena *arena, BootRequest *boot, const char *text, Error *error) {
    if (boot->firmware)
        return FAIL(error, "'%s' is a second application; npusim loads one, and --data adds raw files to it", text);
    boot->firmware = plain_file(arena, text);
    return true;
}

enum { OPERAND = 1, DATA = 256, DUMP, STAT, VERSION };

static bool take_option(Arena *arena, FvpCommand *command, int option, const char *value, Error *error) {
    BootRequest *boot = &command->boot;
    switch (option) {
    case OPERAND:
    case 'a':
        return set_firmware(arena, boot, value, error);
    case 'C':
        return set_parameter(arena, command, value, error);
    case 'f':
        return read_settings(arena, command, value, error);
    case DATA:
        return boot_add_load(arena, plain_file(arena, value), boot, error) || FAIL_IN(error, "--data");
    case DUMP:
        return boot_add_dump(arena, plain_file(arena, value), boot, error) || FAIL_IN(error, "--dump");
    case 'T':
        return (text_to_real(value, &boot->board.time_limit) && boot->board.time_limit >= 0) ||
               FAIL(error, "--timelimit: '%s' is not a number of seconds", value);
    default:
        boot->is_quiet &= option != STAT;
        command->wants_version |= option == VERSION;
        command->wants_help |= option == 'h';
        command->wants_parameters |= option == 'l';
        return true;
    }
}

bool fvp_parse(Arena *arena, char **words, FvpCommand *command, Error *error) {
    static const struct option options[] = {
        {"application", 1, NULL, 'a'}, {"parameter", 1, NULL, 'C'},   {"config-file", 1, NULL, 'f'},
        {"data", 1, NULL, DATA},       {"dump", 1, NULL, DUMP},       {"timelimit", 1, NULL, 'T'},
        {"stat", 0, NULL, STAT},       {"version", 0, NULL, VERSION}, {"help", 0, NULL, 'h'},
        {"list-params", 0, NULL, 'l'}, {"quiet", 0, NULL, 'q'},       {0},
    };
    const FvpName *name = fvp_name(words[0]);
    *command =
        (FvpCommand){basename(words[0]), arena_printf(arena, "ethos-%s-%d", name->product, name->macs), name->has_board,
                     .boot = {.board.semihosting = true, .is_quiet = true, .expects_time_limit = true}};
    int count = 0;
    while (words[count])
        count++;
    optind = 0;
    for (int found, at = 1; (found = getopt_long(count, words, "-:a:C:f:T:hlq", options, NULL)) != -1; at = optind) {
        if (found == ':')
            return FAIL(error, "%s needs a value", words[at]);
        if (found == '?')
            return FAIL(error, "npusim cannot honour the FVP's option %s; --help shows those that it takes", words[at]);
        if (!take_option(arena, command, found, optarg, error))
            return false;
    }
    return true;
}
