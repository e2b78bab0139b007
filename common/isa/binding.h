// What the generations' bindings share. A binding says which register field holds which member of an operation. It is
// written once and runs in both directions: each function hands its members to a BIND macro, which stores the
// register's value in one when decoding, and leaves it alone when emitting. So a condition may only test members that
// have been bound before it.
#pragma once

#include "common/isa/commands.h"

// The registers of one feature map, in every table. Add these to the id of the map's first.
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

// The registers of a window, likewise.
enum {
    WINDOW_PAD_TOP,
    WINDOW_PAD_LEFT,
    WINDOW_PAD_BOTTOM,
    WINDOW_PAD_RIGHT,
    WINDOW_PAD_COUNT,
};
enum { KERNEL_HEIGHT_REGISTER, KERNEL_WIDTH_REGISTER, KERNEL_STRIDE_REGISTER };

// Positions in `fields` that all tables share.
enum { PRECISION_SIGNED, PRECISION_SIZE, PRECISION_LAYOUT, PRECISION_OWN_FIELDS };
enum { KERNEL_STRIDE_Y, KERNEL_STRIDE_X, KERNEL_DILATION_Y, KERNEL_DILATION_X, KERNEL_TRAVERSAL, KERNEL_SUB_SIZE };
enum { BROADCAST_HEIGHT, BROADCAST_WIDTH, BROADCAST_DEPTH, BROADCAST_OWN_FIELDS };
enum { SCALE_MULTIPLIER, SCALE_SHIFT, SCALE_OWN_FIELDS };

typedef struct {
    const NpuConfig *npu;
    const CommandInfo *table;
    const RegisterFile *registers;
    RegisterValues *values; // NULL when decoding
    Error *error;
    bool failed;
    bool has_read_unset; // decoding has read a register that the stream has not written
} Binding;

// Keeps the first failure. The binding goes on, with harmless values.
#define REFUSE(binding, ...) ((binding)->failed = (binding)->failed || !FAIL_CHECK((binding)->error, __VA_ARGS__))

int64_t bind_element(Binding *binding, int id, int index, bool is_signed, int64_t value);

// NOLINTBEGIN(bugprone-macro-parentheses): `member` is assigned to
#define BIND_FIELD(binding, id, index, member) (member = bind_element(binding, id, index, false, member))
#define BIND(binding, id, member) BIND_FIELD(binding, id, 0, member)
#define BIND_ELEMENT(binding, id, is_signed, member) (member = bind_element(binding, id, 0, is_signed, member))
// NOLINTEND(bugprone-macro-parentheses)

void bind_scale(Binding *binding, int id, Scale *scale);
void bind_type(Binding *binding, int first, FeatureMap *map);

// The region, tiles and strides of a map whose stored extent is known. A tile that covers its whole axis may have any
// size that does; with `keeps_tiles`, the one that is in the register stays.
void bind_addresses(Binding *binding, int first, FeatureMap *map, bool keeps_tiles);

// Gives `extent` the output's size, or 1 on the axes that the register broadcasts.
void bind_broadcast(Binding *binding, int id, Extent *extent, Extent output);

// `pads` and `kernel` are the ids of IFM_PAD_TOP and KERNEL_HEIGHT_M1.
void bind_windows(Binding *binding, int pads, int kernel, Operation *operation, bool *small_sub_kernels);

// The IFM's height and width have no registers: they follow from the OFM and the windows.
void derive_ifm_area(Binding *binding, Operation *operation);

// The command that issues a kind of operation, with its mode if it has several.
typedef struct {
    OperationKind kind;
    int command, mode;
} Issuer;

// Gives a register that the operation does not use this value, in its first field.
void set_unused(const NpuConfig *npu, RegisterValues *values, int id, int64_t value);

// The same for a map's. Linux's driver refuses a map with a register that was never written.
void complete_map(const NpuConfig *npu, const RegisterFile *registers, int first, const FeatureMap *map,
                  RegisterValues *values);
