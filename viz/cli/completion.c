// Completion scripts for bash, zsh and fish.
#include "viz/cli/help.h"

#include "common/target/npu_file.h"
#include "common/target/platform.h"

#include <string.h>

// The words to offer for an option's value, separated by spaces, or NULL.
static const char *values_of(Arena *arena, const Option *option) {
    bool is_platform = strcmp(option->name, "platform") == 0;
    if (!is_platform && strcmp(option->name, "accelerator-config") != 0)
        return option->choices ? option->choices : option->suggestions;
    const char *words = is_platform ? "list" : NULL;
    StringList names = is_platform ? platform_names(arena) : npu_names(arena);
    FOR_EACH (name, &names)
        words = words ? arena_printf(arena, "%s %s", words, *name) : *name;
    return words;
}

// The start of a help text, up to anything that a shell would need quoted.
static const char *brief(Arena *arena, const char *help) {
    size_t length = strcspn(help, ":;.'[\\");
    return arena_printf(arena, "%.*s", (int)length, help);
}

static void write_bash_command(Arena *arena, FILE *stream, const Command *command) {
    OptionList options = options_of(arena, command);
    fprintf(stream, "    %s)\n        case $previous in\n", command->name);
    FOR_EACH (option, &options)
        if (values_of(arena, *option))
            fprintf(stream, "        --%s) words='%s' ;;\n", (*option)->name, values_of(arena, *option));
    fputs("        *) [[ $current == -* ]] && words='", stream);
    FOR_EACH (option, &options)
        if ((*option)->kind != OPTION_IGNORED)
            fprintf(stream, "--%s ", (*option)->name);
    fputs("' ;;\n        esac ;;\n", stream);
}

void completion_write_bash(Arena *arena, FILE *stream) {
    fputs("# shellcheck shell=bash\n"
          "_npusim() {\n"
          "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
          "    [[ $current == = ]] && current=\n"
          "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    case ${COMP_WORDS[1]} in\n",
          stream);
    for (int i = 0; i < command_count; i++)
        write_bash_command(arena, stream, commands[i]);
    fputs("    esac\n"
          "    [[ $previous == --disable ]] && words=$(\"${COMP_WORDS[0]}\" passes | cut -d' ' -f1)\n"
          "    [[ $COMP_CWORD == 1 || $previous == help ]] && words='",
          stream);
    for (int i = 0; i < command_count; i++)
        fprintf(stream, "%s ", commands[i]->name);
    fputs("--help --version'\n"
          "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
          "}\n"
          "complete -o default -F _npusim npusim\n",
          stream);
}

void completion_write_zsh(Arena *arena, FILE *stream) {
    fputs("#compdef npusim\nif ((CURRENT == 2)); then\n    local -a names=(\n", stream);
    for (int i = 0; i < command_count; i++)
        fprintf(stream, "        '%s:%s'\n", commands[i]->name, brief(arena, commands[i]->summary));
    fputs("    )\n    _describe command names\n    return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n",
          stream);
    for (int i = 0; i < command_count; i++) {
        fprintf(stream, "%s)\n    _arguments \\\n", commands[i]->name);
        OptionList options = options_of(arena, commands[i]);
        FOR_EACH (row, &options) {
            const Option *option = *row;
            if (option->kind == OPTION_IGNORED)
                continue;
            fprintf(stream, "        '*--%s%s[%s]", option->name, option->value ? "=" : "", brief(arena, option->help));
            if (values_of(arena, option) && option->role != ROLE_NONE)
                fprintf(stream, ":value:{compadd %s || _files}", values_of(arena, option));
            else if (values_of(arena, option))
                fprintf(stream, ":value:(%s)", values_of(arena, option));
            else if (option->value)
                fprintf(stream, ":value:%s", option->role == ROLE_NONE ? " " : "_files");
            fputs("' \\\n", stream);
        }
        fputs("        '*:file:_files' ;;\n", stream);
    }
    fputs("esac\n", stream);
}

void completion_write_fish(Arena *arena, FILE *stream) {
    for (int i = 0; i < command_count; i++) {
        const char *name = commands[i]->name;
        fprintf(stream, "complete -c npusim -n __fish_use_subcommand -f -a %s -d '%s'\n", name,
                brief(arena, commands[i]->summary));
        OptionList options = options_of(arena, commands[i]);
        FOR_EACH (row, &options) {
            const Option *option = *row;
            if (option->kind == OPTION_IGNORED)
                continue;
            fprintf(stream, "complete -c npusim -n '__fish_seen_subcommand_from %s' -l %s -d '%s'", name, option->name,
                    brief(arena, option->help));
            if (values_of(arena, option))
                fprintf(stream, " %s -a '%s'", option->role == ROLE_NONE ? "-x" : "-r", values_of(arena, option));
            else if (option->value)
                fputs(option->role == ROLE_NONE ? " -x" : " -r", stream);
            putc('\n', stream);
        }
    }
}
