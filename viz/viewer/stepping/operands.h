// What a step reads and writes, as volumes of numbers, and where its output differs from the reference.
#pragma once

#include "viz/viewer/stepping/cursor.h"

typedef struct {
    int32_t y, x, c;
} Element;

typedef enum { OPERAND_INPUT, OPERAND_SECOND, OPERAND_OUTPUT, OPERAND_COUNT } KernelOperand;

// Either a feature map in the NPU's memory, or an array on the host.
typedef struct {
    const char *title; // NULL if the step has no such operand
    const char *type;
    Extent extent;
    FeatureMap map;
    const Memory *memory; // NULL for an array
    const Tensor *tensor;
    const void *data;
    int64_t filter_size; // for a convolution's weights: the elements of one output channel
    int64_t count;       // where a DMA's last row ends, or else 0
    bool is_weights, is_depthwise;
} Volume;

enum { MOST_DIFFERENCES = 20000 };

// Zeroed, it is empty.
typedef struct {
    Arena arena;
    Volume volumes[OPERAND_COUNT];
    const ChannelScale *scales; // or NULL
    LIST(Element) differences;  // spread evenly over them all, if there are too many
    int64_t difference_count;
} Operands;

// The history must be at this step. The output is what the step leaves once it has ended.
void operands_read(Operands *operands, const Inference *inference, int index);

// As stored, or NAN outside the volume. `filter` is the output channel whose weights are meant.
double volume_value(const Volume *volume, int32_t filter, Element at);

// Which element of the matched tensor an element of a step's output is. Below 0 if that is not known.
int64_t source_element_at(const Inference *inference, const Match *match, Element at);

// The reference's value for an element of a step's output, as stored and as a real number. False if it has none.
bool reference_value(const Inference *inference, int step, Element at, double *stored, double *real);

// Where an element of a feature map lies.
Place element_place(const StepInfo *step, const FeatureMap *map, Element at);

static inline bool box_holds(Box box, Element at) {
    return at.y >= box.y && at.y < box.y + box.extent.height && at.x >= box.x && at.x < box.x + box.extent.width &&
           at.c >= box.c && at.c < box.c + box.extent.depth;
}

// Just after the block with the first wrong element is written. There must be a mismatch.
Cursor mismatch_cursor(const Inference *inference, Element *element);
