// The command set, described once: each command's code, its fields with their limits, and a line of help.
#pragma once

#include "common/base/error.h"
#include "common/target/npu_config.h"

#include <stddef.h>

// The registers of one feature map. Add these to CMD_IFM, CMD_IFM2 or CMD_OFM.
enum {
    MAP_REGION,
    MAP_PRECISION,
    MAP_ZERO_POINT,
    MAP_WIDTH0,
    MAP_HEIGHT0,
    MAP_HEIGHT1,
    MAP_BASE0,
    MAP_STRIDE_X = MAP_BASE0 + 4,
    MAP_STRIDE_Y,
    MAP_STRIDE_C,
    MAP_REGISTER_COUNT,
};

// The registers of one core's streams. Add these to CMD_CORE0 or CMD_CORE1.
enum { CORE_WEIGHT_BASE, CORE_WEIGHT_LENGTH, CORE_SCALE_BASE, CORE_SCALE_LENGTH, CORE_REGISTER_COUNT };

typedef enum {
    // Commands that act
    CMD_STOP,
    CMD_IRQ,
    CMD_CONV,
    CMD_DEPTHWISE,
    CMD_POOL,
    CMD_ELEMENTWISE,
    CMD_DMA_START,
    CMD_DMA_WAIT,
    CMD_KERNEL_WAIT,
    CMD_PMU_MASK,
    // Commands that set a register
    CMD_FIRST_REGISTER,
    CMD_IFM = CMD_FIRST_REGISTER,
    CMD_IFM_DEPTH = CMD_IFM + MAP_REGISTER_COUNT,
    CMD_IFM_UPSCALE,
    CMD_PAD_TOP,
    CMD_PAD_LEFT,
    CMD_PAD_BOTTOM,
    CMD_PAD_RIGHT,
    CMD_IFM2,
    CMD_IFM2_BROADCAST = CMD_IFM2 + MAP_REGISTER_COUNT,
    CMD_IFM2_SCALAR,
    CMD_OFM,
    CMD_OFM_HEIGHT = CMD_OFM + MAP_REGISTER_COUNT,
    CMD_OFM_WIDTH,
    CMD_OFM_DEPTH,
    CMD_KERNEL_HEIGHT,
    CMD_KERNEL_WIDTH,
    CMD_KERNEL_STRIDE,
    CMD_WEIGHT_REGION,
    CMD_SCALE_REGION,
    CMD_CORE0,
    CMD_CORE1 = CMD_CORE0 + CORE_REGISTER_COUNT,
    CMD_OPA_SCALE = CMD_CORE1 + CORE_REGISTER_COUNT,
    CMD_OPB_SCALE,
    CMD_OFM_SCALE,
    CMD_ACTIVATION,
    CMD_ACTIVATION_MIN,
    CMD_ACTIVATION_MAX,
    CMD_BLOCK_HEIGHT,
    CMD_BLOCK_WIDTH,
    CMD_BLOCK_DEPTH,
    CMD_IB_END,
    CMD_IB2_START,
    CMD_AB_START,
    CMD_ACC_FORMAT,
    CMD_PARALLEL_MODE,
    CMD_BLOCKDEP,
    CMD_DMA_SRC_REGION,
    CMD_DMA_SRC,
    CMD_DMA_DST_REGION,
    CMD_DMA_DST,
    CMD_DMA_LEN,
    CMD_DMA_SIZE0,
    CMD_DMA_SIZE1,
    CMD_DMA_SKIP0,
    CMD_DMA_SKIP1,
    CMD_COUNT,
} CommandId;

// Positions in `fields`, for the commands that have several.
enum { PRECISION_SIGNED, PRECISION_SIZE, PRECISION_LAYOUT, PRECISION_SCALING, PRECISION_ROUNDING };
enum { KERNEL_STRIDE_Y, KERNEL_STRIDE_X, KERNEL_DILATION_Y, KERNEL_DILATION_X, KERNEL_TRAVERSAL, KERNEL_SUB_SIZE };
enum { BROADCAST_HEIGHT, BROADCAST_WIDTH, BROADCAST_DEPTH, BROADCAST_SWAP, BROADCAST_SCALAR };
enum { ACTIVATION_FUNCTION, ACTIVATION_CLIP };
enum { SCALE_MULTIPLIER, SCALE_SHIFT };
enum { DMA_REGION, DMA_SHRAM, DMA_DIMENSIONS };

typedef enum {
    FIELD_NUMBER,
    FIELD_MINUS_ONE, // stored as one less than its value
    FIELD_CHOICE,    // `choices` names each value; one without a name is reserved
    FIELD_ELEMENT,   // 16 bits, signed if the element type that it belongs to is
    FIELD_OFFSET,    // as wide as the NPU's addresses
    FIELD_STRIDE,    // the same, and signed
} FieldKind;

// A command's raw value is its parameter or, if it has a payload, `parameter << 32 | payload`.
typedef struct {
    const char *name;
    FieldKind kind;
    uint64_t mask; // its bits in the raw value, which need not be adjacent
    const char *const *choices;
    int32_t limit; // if not 0, the most that the hardware supports, though the field holds more
} Field;

enum { MAX_FIELDS = 6, PAYLOAD_FLAG = 0x4000 };

typedef struct {
    const char *name; // "IFM_PAD_TOP"
    uint16_t code;    // the low half of its first word, with PAYLOAD_FLAG if a second word follows
    const char *help;
    Field fields[MAX_FIELDS]; // up to the first without a name
    bool u65_only;
} CommandInfo;

extern const CommandInfo command_table[CMD_COUNT];

typedef struct {
    CommandId id;
    int words; // 1 or 2
    uint64_t raw;
} StreamCommand;

static inline int command_words(CommandId id) {
    return command_table[id].code & PAYLOAD_FLAG ? 2 : 1;
}

// Reads the command that starts at word `position`. One that is unknown or cut short is an ERROR_CHECK.
bool command_read(const uint32_t *words, int word_count, int position, StreamCommand *command, Error *error);

// Stores command_words(id) words.
void command_write(CommandId id, uint64_t raw, uint32_t *words);

// The value of a field in real units: a height and not a height minus one, a stride with its sign.
// `is_signed` matters only to a FIELD_ELEMENT.
int64_t field_get(const NpuConfig *npu, const Field *field, bool is_signed, uint64_t raw);

// Adds a value to `raw`, in which the field is still 0. False if it does not fit.
bool field_put(const NpuConfig *npu, const Field *field, bool is_signed, int64_t value, uint64_t *raw);

// The registers at some point of a stream. A zeroed one is the state at its start.
typedef struct {
    uint64_t raw[CMD_COUNT];
    int32_t set_at[CMD_COUNT]; // one more than the position of the last write; 0 if there was none
} RegisterFile;

static inline void registers_apply(RegisterFile *registers, const StreamCommand *command, int position) {
    registers->raw[command->id] = command->raw;
    registers->set_at[command->id] = position + 1;
}

// Applies the commands that start in words [from, to). It stops at one that cannot be read.
void registers_replay(RegisterFile *registers, const uint32_t *words, int word_count, int from, int to);

typedef struct {
    const char *name;
    int64_t value;
    const char *choice; // the value's name, if the field is a FIELD_CHOICE
} FieldValue;

// Gives the decoded fields of a register or command, and returns their number. A zero point, scalar or clamp takes its
// sign from other registers, which streams may set later: for a listing, replay to the operation's end first, then
// pass each command's own raw value.
int command_fields(const NpuConfig *npu, const RegisterFile *registers, CommandId id, uint64_t raw,
                   FieldValue values[MAX_FIELDS]);

// The same as text: "-128" for a lone field, else "signed=yes size=8 layout=NHWC". Returns `text`.
enum { COMMAND_TEXT_SIZE = 160 };
char *command_text(const NpuConfig *npu, const RegisterFile *registers, CommandId id, uint64_t raw,
                   char text[COMMAND_TEXT_SIZE]);
