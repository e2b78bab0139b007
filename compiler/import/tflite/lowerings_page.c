// The manual's page of supported operators, from the table that the compiler itself goes by.
#include "compiler/import/tflite/lowerings.h"

#include <stdlib.h>
#include <string.h>

static const char introduction[] =
    "# Supported operators\n"
    "\n"
    "These operators run on the NPU, bit for bit as TensorFlow Lite's reference kernels compute them. Sizes, ranks,\n"
    "batches, strides and broadcasts are not bound by the hardware's limits, only by the table below and by\n"
    "[npusim's own](limits.md#size-limits). A window that is too large for any route stays on the CPU.\n"
    "\n"
    "So does any other operator, and one that breaks a condition below, has scales at which TensorFlow Lite's own\n"
    "32-bit arithmetic overflows, or has a floating-point tensor. `npusim compile` names each, with the reason and\n"
    "what to change.\n"
    "\n"
    "There are two exceptions. An operator whose inputs are all constant is computed when compiling, if the\n"
    "reference interpreter has it. Float functions between 8-bit tensors can become a table\n"
    "(`tabulate-floats`), which follows the maths library of the machine that compiles, and not the device's.\n"
    "\n"
    "`npusim compile --supported-ops-report` writes this page from the compiler's tables.\n";

static const char further_introduction[] =
    "\n"
    "## On the Ethos-U85\n"
    "\n"
    "It has no zero points for int16 inputs, so an elementwise operator that needs one stays on the CPU. It also runs\n"
    "these:\n";

static const char *type_list(Arena *arena, unsigned types) {
    static const DataType order[] = {TYPE_INT8, TYPE_UINT8, TYPE_INT16, TYPE_INT32, TYPE_INT64, TYPE_BOOL};
    const char *list = "";
    for (int i = 0; i < COUNT_OF(order); i++)
        if (types >> order[i] & 1)
            list = arena_printf(arena, "%s%s%s", list, *list ? ", " : "", type_name(order[i]));
    return list;
}

static int by_name(const void *a, const void *b) {
    return strcmp(op_code_name(((const Lowering *)a)->code), op_code_name(((const Lowering *)b)->code));
}

static const char *table_of(Arena *arena, const Lowering *rows, int count) {
    Lowering *sorted = arena_copy(arena, rows, sizeof(Lowering) * (size_t)count);
    qsort(sorted, (size_t)count, sizeof *sorted, by_name);
    const char *page = "\n| Operator | Types | [Pass](passes.md) | Conditions |\n|---|---|---|---|\n";
    for (const Lowering *row = sorted; row < sorted + count; row++)
        page = arena_printf(arena, "%s| `%s` | %s | `%s` | %s |\n", page, op_code_name(row->code),
                            type_list(arena, row->types), switches[row->enabled_by].name, row->constraints);
    return page;
}

const char *lowerings_page(Arena *arena) {
    return arena_printf(arena, "%s%s%s%s", introduction, table_of(arena, lowerings, lowering_count),
                        further_introduction, table_of(arena, further_lowerings, further_lowering_count));
}
