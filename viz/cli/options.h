// The one table of options. It feeds the parser, --help, the man page and shell completion.
#pragma once

#include "viz/cli/commands.h"

typedef enum {
    OPTION_FLAG,    // bool
    OPTION_INTEGER, // int or int64_t, within `least` and `most`
    OPTION_SIZE,    // int64_t: bytes, or with K, M or G after them for powers of 1024
    OPTION_TEXT,    // const char *, one of `choices` if the row has any. The last one given wins
    OPTION_LIST,    // StringList, with an item each time that the option is given
    OPTION_WORDS,   // the same, and commas separate items too
    OPTION_IGNORED, // one of Vela's that has no effect here. `help` is the note that the user gets
} ArgumentKind;

typedef enum {
    ROLE_NONE,
    ROLE_INPUT,  // names a file that is read, and so is never overwritten
    ROLE_OUTPUT, // names a file that is written, or standard output with "-"
    ROLE_FOLDER,
} OptionRole;

typedef struct {
    const char *name;  // without dashes. Two rows may share one if they share no command
    const char *value; // "FILE"; NULL if it takes none
    ArgumentKind kind;
    struct {
        size_t offset, size;
    } member;          // of Arguments
    unsigned commands; // CommandBits
    const char *help;  // with no full stop
    OptionRole role;
    const char *choices;     // separated by spaces
    const char *suggestions; // the same for completion alone, where other values are valid too
    const char *fallback;    // the default, as a user would write it
    int64_t least, most;     // `most` is INT32_MAX if left out
} Option;

typedef struct {
    const char *title;
    const Option *options;
    int count;
} OptionSection;

extern const OptionSection option_sections[];
extern const int option_section_count;

typedef LIST(const Option *) OptionList;

// The options that `command` takes, in the table's order.
OptionList options_of(Arena *arena, const Command *command);

// The items of a list such as `choices`.
StringList split_words(Arena *arena, const char *text, const char *separators);
