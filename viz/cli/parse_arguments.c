// From the words of a command line to Arguments.
#include "viz/cli/commands.h"

#include "common/base/file.h"
#include "common/base/quantity.h"
#include "common/base/text.h"
#include "common/image/load.h"
#include "viz/cli/listings.h"
#include "viz/cli/options.h"
#include "viz/report/terminal.h"

#include <getopt.h>
#include <inttypes.h>
#include <string.h>

// What getopt_long returns: an operand, a missing value, and an option's index above any character.
enum { FOUND_OPERAND = 1, FOUND_NO_VALUE = ':', FIRST_OPTION = 256 };

static bool parse_choice(Arena *arena, const Option *option, const char *text, const char **value, Error *error) {
    StringList choices = split_words(arena, option->choices, " ");
    FOR_EACH (choice, &choices) {
        if (text_same_name(*choice, text)) {
            *value = *choice;
            return true;
        }
    }
    return FAIL(error, "'%s' is not valid; %s", text, text_suggestion(arena, text, choices.items, choices.count));
}

static bool parse_integer(const Option *option, const char *text, void *member, Error *error) {
    int64_t value, most = option->most ? option->most : INT32_MAX;
    if (!text_to_integer(text, &value) || value < option->least || value > most)
        return FAIL(error, "'%s' is not a whole number from %" PRId64 " to %" PRId64, text, option->least, most);
    if (option->member.size == sizeof(int))
        *(int *)member = (int)value;
    else
        *(int64_t *)member = value;
    return true;
}

static bool store_value(Arena *arena, const Option *option, const char *text, Arguments *arguments, Error *error) {
    void *member = (char *)arguments + option->member.offset;
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)member = true;
        return true;
    case OPTION_INTEGER:
        return parse_integer(option, text, member, error);
    case OPTION_SIZE:
        return parse_size(text, member, error);
    case OPTION_TEXT:
        *(const char **)member = text;
        return !option->choices || parse_choice(arena, option, text, member, error);
    case OPTION_LIST:
        PUSH(arena, (StringList *)member, text);
        return true;
    case OPTION_WORDS: {
        StringList words = split_words(arena, text, ",");
        FOR_EACH (word, &words)
            PUSH(arena, (StringList *)member, *word);
        return true;
    }
    default:
        say_note("--%s has no effect: %s", option->name, option->help);
        return true;
    }
}

static bool take_option(Arena *arena, const Option *option, const char *text, Arguments *arguments, Error *error) {
    PUSH(arena, &arguments->given, option->name);
    PUSH(arena, &arguments->given_values, option->value ? text : NULL);
    if (option->role != ROLE_NONE && !*text)
        return FAIL(error, "--%s has an empty path", option->name);
    if (option->role == ROLE_INPUT) {
        StringList paths = split_words(arena, text, option->kind == OPTION_WORDS ? "," : "");
        FOR_EACH (path, &paths)
            PUSH(arena, &arguments->input_files, *path);
    }
    return store_value(arena, option, text, arguments, error) || FAIL_IN(error, "--%s", option->name);
}

static bool refuse_option(Arena *arena, const Command *command, const OptionList *options, const char *word,
                          Error *error) {
    const char *name = word + strspn(word, "-");
    name = arena_printf(arena, "%.*s", (int)strcspn(name, "="), name);
    StringList names = {0};
    FOR_EACH (option, options)
        PUSH(arena, &names, (*option)->name);
    const char *closest = text_closest(name, names.items, names.count);
    if (closest)
        return FAIL(error, "%s has no option %s; did you mean --%s?", command->name, word, closest);
    return FAIL(error, "%s has no option %s; see 'npusim %s --help'", command->name, word, command->name);
}

static bool read_words(Arena *arena, const OptionList *options, Arguments *arguments, Error *error) {
    struct option *known = NEW_ARRAY(arena, struct option, options->count + 1);
    for (int i = 0; i < options->count; i++)
        known[i] = (struct option){options->items[i]->name, options->items[i]->value != NULL, NULL, FIRST_OPTION + i};
    char **words = arguments->words;
    int count = 0;
    while (words[count])
        count++;
    optind = 0;
    // The leading '-' lets options follow operands whatever POSIXLY_CORRECT says.
    for (int found, at = 1; (found = getopt_long(count, words, "-:h", known, NULL)) != -1; at = optind) {
        if (found == FOUND_OPERAND)
            PUSH(arena, &arguments->files, optarg);
        else if (found == 'h')
            arguments->help = true;
        else if (found == FOUND_NO_VALUE)
            return FAIL(error, "%s needs a value", words[at]);
        else if (found < FIRST_OPTION && optopt >= FIRST_OPTION)
            return FAIL(error, "--%s takes no value", known[optopt - FIRST_OPTION].name);
        else if (found < FIRST_OPTION)
            return refuse_option(arena, arguments->command, options, words[at], error);
        else if (!take_option(arena, options->items[found - FIRST_OPTION], optarg ? optarg : "", arguments, error))
            return false;
    }
    for (int i = optind; i < count; i++)
        PUSH(arena, &arguments->files, words[i]);
    return true;
}

static bool check_operands(const Arguments *arguments, Error *error) {
    const Command *command = arguments->command;
    if (arguments->files.count < command->least_operands)
        return FAIL(error, "%s needs a %s; see 'npusim %s --help'", command->name, command->operands, command->name);
    if (arguments->files.count > command->most_operands)
        return FAIL(error, "'%s' is one operand too many; the usage is 'npusim %s %s'",
                    arguments->files.items[command->most_operands], command->name, command->operands);
    return true;
}

static bool is_standard_output(const char *path) {
    return strcmp(path, "-") == 0 || path_descriptor(path) == fileno(stdout);
}

// Two outputs in one place would lose or garble one of them.
static bool share_out_outputs(Arena *arena, const OptionList *options, Arguments *arguments, Error *error) {
    FOR_EACH (option, options) {
        const char *path = NULL;
        if ((*option)->role == ROLE_OUTPUT)
            memcpy(&path, (const char *)arguments + (*option)->member.offset, sizeof path);
        if (!path)
            continue;
        if (strcmp(path, "-") != 0 && !output_allowed(path, &arguments->input_files, error))
            return false;
        FOR_EACH (other, &arguments->output_files)
            if (strcmp(*other, path) == 0 || path_same_file(*other, path) ||
                (is_standard_output(*other) && is_standard_output(path)))
                return FAIL(error, "--%s and another option both write to '%s'", (*option)->name, path);
        PUSH(arena, &arguments->output_files, path);
        if (is_standard_output(path))
            arguments->results = stderr;
    }
    return true;
}

static const char *const *null_terminated(Arena *arena, StringList *list) {
    PUSH(arena, list, NULL);
    list->count--;
    return list->items;
}

static bool take_regions(Arena *arena, Arguments *arguments, Error *error) {
    const char **files = arguments->options.region_files;
    FOR_EACH (item, &arguments->regions) {
        const char *text = *item;
        int region = text[0] - '0';
        if (region < 0 || region >= COUNT_OF(arguments->options.region_files) || text[1] != '=' || !text[2])
            return FAIL(error, "--region: '%s' is not N=FILE with a region from 0 to 7", text);
        files[region] = text + 2;
        PUSH(arena, &arguments->input_files, files[region]);
    }
    return true;
}

static bool complete_library_options(Arena *arena, Arguments *arguments, Error *error) {
    NpusimOptions *options = &arguments->options;
    options->configs = null_terminated(arena, &arguments->configs);
    options->disabled_passes = null_terminated(arena, &arguments->disabled_passes);
    options->ignored_operators = null_terminated(arena, &arguments->ignored_operators);
    options->has_arena_cache_size = arguments_given(arguments, "arena-cache-size");
    options->optimise_size = arguments->optimise && strcmp(arguments->optimise, "Size") == 0;
    options->cop2 = arguments->cop_format && strcmp(arguments->cop_format, "COP2") == 0;
    if (options->separate_io_regions && arguments->cop_format && !options->cop2)
        return FAIL(error, "--separate-io-regions needs --cop-format COP2");
    return take_regions(arena, arguments, error);
}

bool arguments_parse(Arena *arena, const Command *command, char **words, Arguments *arguments, Error *error) {
    *arguments = (Arguments){
        .command = command, .command_name = command->name, .words = words, .sweep.job = -1, .results = stdout};
    OptionList options = options_of(arena, command);
    FOR_EACH (option, &options)
        if ((*option)->fallback && !store_value(arena, *option, (*option)->fallback, arguments, error))
            return false;
    if (!read_words(arena, &options, arguments, error))
        return false;
    FOR_EACH (file, &arguments->files)
        PUSH(arena, &arguments->input_files, *file);
    for (int i = 0, named = arguments->input_files.count; i < named; i++) {
        const char *data = external_data_path(arena, arguments->input_files.items[i]);
        PUSH(arena, &arguments->input_files, data);
    }
    arguments->list_platforms = arguments->options.platform && strcmp(arguments->options.platform, "list") == 0;
    return listing_asked_for(arguments) ||
           (check_operands(arguments, error) && complete_library_options(arena, arguments, error) &&
            share_out_outputs(arena, &options, arguments, error));
}
