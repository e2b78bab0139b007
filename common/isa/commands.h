// How a generation describes its commands, once: each one's code, its fields with their limits, and a line of help.
// A command's id is its row in that generation's table.
#pragma once

#include "common/base/error.h"
#include "common/isa/operation.h"

#include <stddef.h>

typedef enum {
    FIELD_NUMBER,
    FIELD_MINUS_ONE, // stored as one less than its value
    FIELD_CHOICE,    // `choices` names each value; one without a name is reserved
    FIELD_ELEMENT,   // 16 bits, signed if the element type that it belongs to is
    FIELD_SIGNED,    // two's complement
    FIELD_OFFSET,    // as wide as the NPU's addresses
    FIELD_STRIDE,    // the same, and signed
} FieldKind;

// How a value reads best, where there is room for more than the number.
typedef enum {
    SHOW_PLAIN,
    SHOW_BYTES,
    SHOW_ADDRESS,
    SHOW_COUNT,    // "3 rows"
    SHOW_POSITION, // "bank 3"
    SHOW_SCALE,    // a multiplier, whose shift is the next field
} FieldStyle;

// A command's raw value is its parameter or, if it has a payload, `parameter << 32 | payload`.
typedef struct {
    const char *name;
    FieldKind kind;
    uint64_t mask; // its bits in the raw value, which need not be adjacent
    const char *const *choices;
    int32_t limit; // if not 0, the most that the hardware supports, though the field holds more
    FieldStyle style;
    const char *unit; // "row", for a count or a position
} Field;

enum { MAX_FIELDS = 7, MAX_COMMANDS = 112, PAYLOAD_FLAG = 0x4000, OPCODE_COUNT = 1024 };
enum { STOP_CODE = 0 }; // on every generation

typedef struct {
    const char *name; // "IFM_PAD_TOP"
    uint16_t code;    // the low half of its first word, with PAYLOAD_FLAG if a second word follows
    const char *help;
    Field fields[MAX_FIELDS]; // up to the first without a name
    bool issues;              // an operation; the others set a register
    unsigned missing_from;    // a bit for each Product that lacks it
} CommandInfo;

typedef struct {
    int id;
    int words; // 1 or 2
    uint64_t raw;
} StreamCommand;

static inline int command_words(const CommandInfo *info) {
    return info->code & PAYLOAD_FLAG ? 2 : 1;
}

static inline bool npu_lacks(const NpuConfig *npu, const CommandInfo *info) {
    return info->missing_from >> npu->product & 1;
}

int npu_command_count(const NpuConfig *npu);
const CommandInfo *command_info(const NpuConfig *npu, int id);

// Reads the command that starts at word `position`. One that is unknown or cut short is an ERROR_CHECK.
bool command_read(const NpuConfig *npu, const uint32_t *words, int word_count, int position, StreamCommand *command,
                  Error *error);

// Stores command_words(info) words.
void command_write(const CommandInfo *info, uint64_t raw, uint32_t *words);

// The value of a field in real units: a height and not a height minus one, a stride with its sign.
// `is_signed` matters only to a FIELD_ELEMENT.
int64_t field_get(const NpuConfig *npu, const Field *field, bool is_signed, uint64_t raw);

// Adds a value to `raw`, in which the field is still 0. False if it does not fit.
bool field_put(const NpuConfig *npu, const Field *field, bool is_signed, int64_t value, uint64_t *raw);

// The registers at some point of a stream. A zeroed one is the state at its start.
typedef struct {
    uint64_t raw[MAX_COMMANDS];
    bool is_set[MAX_COMMANDS];
    int32_t set_at[MAX_COMMANDS]; // the position of the last write
} RegisterFile;

static inline void registers_apply(RegisterFile *registers, const StreamCommand *command, int position) {
    registers->raw[command->id] = command->raw;
    registers->is_set[command->id] = true;
    registers->set_at[command->id] = position;
}

// Applies the commands that start in words [from, to). It stops at one that cannot be read.
void registers_replay(const NpuConfig *npu, RegisterFile *registers, const uint32_t *words, int word_count, int from,
                      int to);

typedef struct {
    const char *name;
    int64_t value;
    const char *choice; // the value's name, if the field is a FIELD_CHOICE
} FieldValue;

// Gives the decoded fields of a register or command, and returns their number. A zero point, scalar or clamp takes its
// sign from other registers, which streams may set later: for a listing, replay to the operation's end first, then
// pass each command's own raw value.
int command_fields(const NpuConfig *npu, const RegisterFile *registers, int id, uint64_t raw,
                   FieldValue values[MAX_FIELDS]);

// The same as text: "-128" for a lone field, else "signed=yes size=8 layout=NHWC". Returns `text`.
enum { COMMAND_TEXT_SIZE = 160 };
char *command_text(const NpuConfig *npu, const RegisterFile *registers, int id, uint64_t raw,
                   char text[COMMAND_TEXT_SIZE]);

// The registers that one operation uses, and the command that issues it.
typedef struct {
    int command;
    bool used[MAX_COMMANDS];
    uint64_t raw[MAX_COMMANDS];
} RegisterValues;

// The ids by their number of words and their code.
typedef struct {
    uint8_t ids[2][OPCODE_COUNT];
} CommandIndex;

// A generation's commands, and their binding: which field holds which member of an operation.
typedef struct {
    const char *name; // "Ethos-U55 or U65"
    const CommandInfo *table;
    int count;
    const CommandIndex *index;

    // Whether a FIELD_ELEMENT of this register is signed, which other registers say.
    bool (*holds_signed_element)(const NpuConfig *npu, const RegisterFile *registers, int id);

    // Fills in a zeroed operation from the registers in force when `command` issues it. A reserved value is an
    // ERROR_CHECK.
    bool (*to_operation)(const NpuConfig *npu, const RegisterFile *registers, int command, Operation *operation,
                         Error *error);

    // The other way round. Where several values will do, the one in `registers` is preferred. A value that does not fit
    // is an ERROR_CHECK; `values->used` is complete even then.
    bool (*to_registers)(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation,
                         RegisterValues *values, Error *error);

    // Marks as unset the registers that the NPU may not keep around this operation of a chain. NULL without chains.
    void (*forget)(const Operation *operation, bool is_issued, RegisterFile *registers);

    // Adds harmless values for the registers that a kernel operation should ignore, in case a chip does not.
    void (*complete)(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation,
                     RegisterValues *values);
} CommandSet;

void index_commands(const CommandSet *set, CommandIndex *index);
