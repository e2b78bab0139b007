#include "common/base/file.h"
#include "compiler/import/tflite/lowerings.h"
#include "compiler/ir/switches.h"
#include "tests/support/compiled.h"

#include "compiler/ir/validate.h"
#include "compiler/ir/written.h"
#include "compiler/passes/passes.h"
#include <criterion/criterion.h>

static const char network[] = "{'inputs': [{'name': 'x\\u001b\\u0022', 'shape': [1, 9, 9, 32]}], 'layers': [{'op': "
                              "'CONV_2D', 'stride': 2, 'name': 'y'},"
                              "{'op': 'TANH', 'name': 't'}, {'op': 'ADD', 'inputs': ['y', 't'] }, {'op': 'MUL', "
                              "'other': {'shape': [5, 1]}}, {'op': 'DEQUANTIZE'}]}";

static Program sample(Arena *arena) {
    Model model = test_model(arena, network);
    CompileOptions options = test_options(arena, NULL, NULL);
    return test_program(arena, &model, &options);
}

// The sample is a convolution with a table, a product, and an operator on the CPU.
#define ASSERT_REFUSED(damage, complaint)                                                \
    do {                                                                                 \
        Program program = sample(&arena);                                                \
        Part *parts = program.parts.items;                                               \
        CompileOptions options = test_options(&arena, NULL, NULL);                       \
        Error error;                                                                     \
        damage;                                                                          \
        cr_assert_not(program_validate(&program, &options, &(int){0}, &error), #damage); \
        assert_contains(error.message, complaint);                                       \
    } while (0)

Test(program, validation_names_each_fault) {
    Arena arena = {0};
    ASSERT_REFUSED(parts[0].output.offset = 1, "part 0, from operator 0 (CONV_2D): its output reaches outside");
    ASSERT_REFUSED(parts[0].input.buffer = NO_BUFFER, "has no buffer");
    ASSERT_REFUSED(parts[0].input.extent.width = 0, "its input is 9x0x32");
    ASSERT_REFUSED(parts[0].output.stride_x = 0, "a stride of 0");
    ASSERT_REFUSED(parts[0].arithmetic.x.stride = 4, "stride is 4");
    ASSERT_REFUSED(parts[0].arithmetic.y.pad_before = 32, "top padding is 32");
    ASSERT_REFUSED(parts[0].arithmetic.y.pad_after = 0, "cover 10 positions of 9");
    ASSERT_REFUSED(parts[0].filter = NULL, "its filter");
    ASSERT_REFUSED(parts[0].kind = OPERATION_AVERAGE_POOL, "padded average pool");
    ASSERT_REFUSED(parts[0].arithmetic.rounding = ROUND_TRUNCATE, "truncating rounding");
    ASSERT_REFUSED(parts[0].arithmetic.function = FUNCTION_TANH, "built-in tanh or sigmoid with 8-bit output");
    ASSERT_REFUSED(parts[0].arithmetic.min = 0, "a clamp before a table");
    ASSERT_REFUSED(parts[0].table.size = 1024, "its table has 1024 bytes");
    ASSERT_REFUSED(parts[1].kind = OPERATION_SHL, "takes only 32-bit input");
    ASSERT_REFUSED(parts[1].input2.extent.width = 2, "does not broadcast");
    ASSERT_REFUSED(parts[0] = parts[1], "before anything writes them");
    ASSERT_REFUSED((parts[0].output.extent.height--, parts[0].arithmetic.y.pad_after = 0),
                   "before anything writes them");
    ASSERT_REFUSED(parts[1] = parts[0], "nothing writes tensor");
    ASSERT_REFUSED(parts[2].cpu_reason = NULL, "without an operator or a reason");
    arena_free(&arena);
}

Test(program, dumps_show_every_part_and_keep_names_harmless) {
    Arena arena = {0};
    Program program = sample(&arena);
    const char *text = program_text(&arena, &program), *graph = program_graphviz(&arena, &program);
    assert_contains(text, "b0: 2592 bytes: x??\n");
    assert_contains(text, "0: CONV_2D #0: conv 3x3 stride 2x2 pad 1,1,1,1 table: b0 9x9x32 int8 -> ");
    assert_contains(text, "2: DEQUANTIZE #4: on the CPU");
    assert_contains(graph, "b0 [label=\"b0: 2592 bytes\\nx??\"];");
    assert_contains(graph, "b0 -> p0;");
    assert_contains(graph, "p2 [shape=box, style=dashed");
    arena_free(&arena);
}

Test(program, each_reason_for_the_cpu_says_what_to_change) {
    assert_on_cpu("the model must be quantised",
                  "{'inputs': [{'shape': [1, 4, 4, 2], 'type': 'float32'}], 'layers': [{'op': 'CONV_2D'}]}");
    assert_on_cpu("integer inputs and outputs", "{'inputs': [{'shape': [4]}], 'layers': [{'op': 'DEQUANTIZE'}]}");
    assert_on_cpu("build it from supported operators",
                  "{'inputs': [{'shape': [4]}], 'layers': [{'op': 'LESS', 'inputs': ['input', 'input']}]}");
    assert_on_cpu("custom operator",
                  "{'inputs': [{'shape': [4]}], 'layers': [{'op': 'CUSTOM', 'custom_code': 'mine'}]}");
    assert_on_cpu("in int64", "{'inputs': [{'shape': [4], 'type': 'int64'}], 'layers': [{'op': 'NEG'}]}");
}

Test(program, switches_send_operators_to_the_cpu) {
    Arena arena = {0};
    Model model = test_model(
        &arena, "{'inputs': [{'shape': [4, 3]}], 'layers': [{'op': 'TRANSPOSE', 'perm': [1, 0]}, {'op': 'TANH'}]}");
    CompileOptions options = test_options(&arena, NULL, "lower-transpose");
    PUSH(&arena, &options.ignored_operators, "tanh");
    Program program = test_program(&arena, &model, &options);
    assert_contains(program.parts.items[0].cpu_reason, "lower-transpose is disabled");
    assert_contains(program.parts.items[1].cpu_reason, "--ignore-ops");
    assert_exact(&arena, &model, &options);
    arena_free(&arena);
}

Test(program, shape_arithmetic_and_constant_outputs_are_folded) {
    cr_assert_eq(
        assert_on_npu("{'inputs': [{'name': 'x', 'shape': [2, 3, 16]}], 'layers': [{'op': 'SHAPE'}, {'op': "
                      "'STRIDED_SLICE', 'begin': [0], 'end': [1], 'name': 'n'},"
                      "{'op': 'CONCATENATION', 'name': 'shape', 'inputs': ['n', {'type': 'int32', 'values': [48]}]}, "
                      "{'op': 'RESHAPE', 'inputs': ['x', 'shape'], 'outputs': [{'shape': [2, 48]}]}]}"),
        1);
    cr_assert_eq(assert_on_npu("{'inputs': [{'shape': [2, 3, 16]}], 'layers': [{'op': 'SHAPE'}]}"), 1);
}

Test(program, every_lowering_has_a_switch) {
    for (const Lowering *row = lowerings; row < lowerings + lowering_count; row++) {
        cr_assert(switches[row->enabled_by].is_lowering);
        cr_assert_eq(lowering_for(row->code)->enabled_by, row->enabled_by);
    }
}

Test(program, the_passes_run_in_the_order_of_their_switches) {
    int next = 0;
    for (Switch which = 0; which < SWITCH_COUNT; which++) {
        cr_assert_eq(switch_named(switches[which].name), which);
        if (switches[which].stage == STAGE_OPTIMISE)
            cr_assert(next < pass_count && passes[next++].enabled_by == which, "%s", switches[which].name);
    }
    cr_assert_eq(next, pass_count);
}

Test(program, writes_that_overlap_do_not_hide_a_gap) {
    Arena arena = {0};
    Program program = {0};
    PUSH(&arena, &program.buffers, (Buffer){.bytes = 32});
    View whole = dense_view(0, (Extent){2, 4, 4}, TYPE_INT8, 0);
    View left = view_box(whole, (Box){.extent = {2, 4, 2}}),
         right = view_box(whole, (Box){.c = 2, .extent = {2, 4, 2}});
    Written written = written_at_start(&arena, &program, true);
    mark_view_written(&written, &left);
    mark_view_written(&written, &left);
    cr_assert(view_is_written(&written, &left) && !view_is_written(&written, &right) &&
              !buffer_is_written(&written, 0));
    mark_view_written(&written, &right);
    cr_assert(view_is_written(&written, &whole) && buffer_is_written(&written, 0));
    arena_free(&arena);
}
