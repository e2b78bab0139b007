// The walkthrough's firmware, for a Corstone-300. It runs the model of `npusim export --symbol net` on its test vector.
//
// So that it builds with nothing but a compiler, it does by hand what TensorFlow Lite Micro and Arm's driver do in a
// product. That is enough for a model with one input, one output and no operator on the CPU.
#include "net.h"

#include <stddef.h>
#include <stdint.h>

static uint8_t arena[NET_PLANNED_BYTES] __attribute__((aligned(16)));

// Reading the .tflite, which is a FlatBuffer. These are the numbers of the schema's fields.
enum { MODEL_SUBGRAPHS = 2, MODEL_BUFFERS = 4, MODEL_METADATA = 6, SUBGRAPH_TENSORS = 0, SUBGRAPH_OPERATORS = 3 };
enum { OPERATOR_INPUTS = 1, OPERATOR_OUTPUTS = 2, TENSOR_BUFFER = 2, BUFFER_DATA = 0 };
enum { METADATA_NAME = 0, METADATA_BUFFER = 1 };

// The inputs of the `ethos-u` operator.
enum { PAYLOAD, CONSTANTS, ARENA, CACHE, FIRST_INPUT };

typedef const unsigned char *Place;

static uint32_t word_at(Place place, size_t index) {
    Place bytes = place + 4 * index;
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static Place follow(Place place) {
    return place + word_at(place, 0);
}

static Place field(Place table, size_t number) {
    Place entry = table - (int32_t)word_at(table, 0) + 4 + 2 * number;
    return table + (entry[0] | entry[1] << 8);
}

// A vector's length is the word before its items.
static Place items(Place table, size_t number) {
    return follow(field(table, number)) + 4;
}

static uint32_t length(Place table, size_t number) {
    return word_at(items(table, number) - 4, 0);
}

static Place item(Place table, size_t number, size_t index) {
    return follow(items(table, number) + 4 * index);
}

static int is_same(Place a, Place b, size_t size) {
    while (size && *a++ == *b++)
        size--;
    return size == 0;
}

static Place buffer_of(Place table, size_t number) {
    return items(item(follow(net_model), MODEL_BUFFERS, word_at(field(table, number), 0)), BUFFER_DATA);
}

// The compiler's plan has three words of heading, and then each tensor's offset in the arena.
static uint8_t *place_in_arena(uint32_t tensor) {
    static const unsigned char name[] = "OfflineMemoryAllocation";
    for (size_t i = 0;; i++) {
        Place metadata = item(follow(net_model), MODEL_METADATA, i);
        if (is_same(items(metadata, METADATA_NAME), name, sizeof name))
            return arena + word_at(buffer_of(metadata, METADATA_BUFFER), 3 + tensor);
    }
}

// Driving the NPU.
enum { ID_CONFIG = 0x28, STATUS = 0x04, CMD = 0x08, QBASE = 0x10, QCONFIG = 0x1C, QSIZE = 0x20, REGIONCFG = 0x3C };
enum { AXI_LIMIT = 0x40, BASEP = 0x80, RUNNING = 1, END_REACHED = 1 << 5 };
enum { ACTION_CONFIGURATION = 1, ACTION_COMMANDS = 2 };

static volatile uint32_t *npu(uintptr_t offset) {
    return (volatile uint32_t *)(0x58102000 + offset); // NOLINT(performance-no-int-to-ptr): its registers
}

// A payload is a list of actions, of which one names the NPU and the last has the command stream.
static int run_payload(Place payload, Place constants) {
    size_t at = 1;
    for (; (word_at(payload, at) & 0xFF) != ACTION_COMMANDS; at++) {
        if ((word_at(payload, at) & 0xFF) != ACTION_CONFIGURATION)
            continue;
        if (word_at(payload, at + 1) != *npu(ID_CONFIG))
            return 0;
        at += 2;
    }
    for (uintptr_t i = 0; i < 4; i++)
        *npu(AXI_LIMIT + 4 * i) = 15 << 24 | 31 << 16;
    *npu(QBASE) = (uintptr_t)(payload + 4 * (at + 1));
    *npu(QSIZE) = 4 * (word_at(payload, at) >> 16 | (word_at(payload, at) & 0xFF00) << 8);
    *npu(QCONFIG) = 2;   // commands come through the second port,
    *npu(REGIONCFG) = 3; // and so do constants
    *npu(BASEP) = (uintptr_t)constants;
    *npu(BASEP + 8) = *npu(BASEP + 16) = (uintptr_t)arena;
    __asm__ volatile("" ::: "memory");
    *npu(CMD) = 1;
    while (*npu(STATUS) & RUNNING)
        continue;
    __asm__ volatile("" ::: "memory");
    return (*npu(STATUS) & END_REACHED) != 0;
}

// Returns what went wrong, or NULL.
static const char *test_model(void) {
    Place graph = item(follow(net_model), MODEL_SUBGRAPHS, 0), op = item(graph, SUBGRAPH_OPERATORS, 0);
    Place inputs = items(op, OPERATOR_INPUTS);
    if (length(graph, SUBGRAPH_OPERATORS) != 1 || length(op, OPERATOR_INPUTS) != FIRST_INPUT + 1 || NET_CACHE_BYTES)
        return "This model needs a real runtime.\n";
    volatile uint8_t *input = place_in_arena(word_at(inputs, FIRST_INPUT));
    for (size_t i = 0; i < NET_INPUT_0_BYTES; i++)
        input[i] = net_test_input_0[i];
    if (!run_payload(buffer_of(item(graph, SUBGRAPH_TENSORS, word_at(inputs, PAYLOAD)), TENSOR_BUFFER),
                     buffer_of(item(graph, SUBGRAPH_TENSORS, word_at(inputs, CONSTANTS)), TENSOR_BUFFER)))
        return "The model did not run. Is this an " NET_NPU "?\n";
    Place output = place_in_arena(word_at(items(op, OPERATOR_OUTPUTS), 0));
    return is_same(output, net_test_output_0, NET_OUTPUT_0_BYTES) ? NULL : "The output is wrong.\n";
}

// Starting, and reporting through semihosting.
enum { SYS_WRITE0 = 0x04, SYS_EXIT_EXTENDED = 0x20, APPLICATION_EXIT = 0x20026, STACK_TOP = 0x30080000 };

__attribute__((naked, noinline)) static void call_host(__attribute__((unused)) uint32_t call,
                                                       __attribute__((unused)) const void *argument) {
    __asm__ volatile("bkpt 0xAB\n bx lr");
}

void reset(void);
void reset(void) {
    const char *fault = test_model();
    const uint32_t outcome[] = {APPLICATION_EXIT, fault != NULL};
    call_host(SYS_WRITE0, fault ? fault : "The output matches the test vector.\n");
    call_host(SYS_EXIT_EXTENDED, outcome);
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t stack;
    void (*start)(void);
} vectors = {STACK_TOP, reset};
