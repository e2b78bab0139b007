#include "common/formats/arrays/npy.h"
#include "common/formats/tosa/tosa_file.h"
#include "compiler/fuzz/tosa_builder.h"
#include "tests/viz/cli/drive.h"

TestSuite(tosa_commands, .init = sandbox_open, .fini = sandbox_close);

#define MODEL "models/residual.tosa"

Test(tosa_commands, each_takes_a_tosa_file) {
    assert_contains(succeed("npusim run " MODEL " --output-dir npu").out, "Cycles");
    succeed("npusim ref " MODEL " --output-dir ref && cmp npu/output_0.npy ref/output_0.npy");
    succeed("npusim verify " MODEL " --each-pass");
    succeed("npusim compile " MODEL " --output-dir . && npusim verify " MODEL " --compiled residual_vela.tflite");
    assert_contains(succeed("npusim profile residual_vela.tflite").out, "DEPTHWISE_CONV2D");
    succeed("npusim inspect " MODEL " && npusim export " MODEL " && npusim sweep " MODEL
            " --accelerator-config ethos-u55-64");
}

Test(tosa_commands, raw_output_has_what_executorch_reads) {
    succeed("npusim compile " MODEL " --output-format=raw --output-dir=output");
    TensorList arrays;
    Error error;
    int shapes = 0;
    cr_assert(npz_read(sandbox_arena(), sandbox_read("output/residual_vela.npz"), &arrays, &error), "%s",
              error.message);
    FOR_EACH (array, &arrays)
        if (strcmp(array->name, "input_shape") == 0 || strcmp(array->name, "output_shape") == 0) {
            cr_expect_arr_eq(array->data, ((int64_t[]){1, 1, 1, 8, 16, 16}), sizeof(int64_t[6]));
            shapes++;
        }
    cr_expect_eq(shapes, 2);
}

// It gives the input of the inference before, and 7 and -9 at first.
static void write_delay(void) {
    const Shape pair = {1, {2}};
    TosaBuilder builder = tosa_builder(sandbox_arena(), "main");
    int variable = tosa_add_variable(&builder, TYPE_INT8, pair, (int64_t[]){7, -9});
    tosa_add_operator(&builder, TOSA_VARIABLE_READ, NULL, TOSA_INPUTS(variable), TYPE_INT8, pair);
    tosa_write_variable(&builder, tosa_add_input(&builder, TYPE_INT8, pair), variable);
    Graph graph = tosa_finish(&builder);
    Bytes file;
    Error error;
    cr_assert(tosa_write(sandbox_arena(), &(Model){.graphs = {&graph, 1, 1}}, &file, &error), "%s", error.message);
    sandbox_write("delay.tosa", file);
    sandbox_write_array("x.npy", TYPE_INT8, (Shape){2, {3, 2}}, (int8_t[]){-128, 127, 1, 2, 3, 4});
}

Test(tosa_commands, variables_last_from_one_inference_to_the_next) {
    static const char *const runs[] = {"ref delay.tosa", "run delay.tosa", "run apart/delay_vela.npz"};
    write_delay();
    Outcome compiled =
        succeed("npusim compile delay.tosa --separate-persistent-region --output-format raw --output-dir apart");
    assert_contains(compiled.out, "2 B of state");
    for (int i = 0; i < COUNT_OF(runs); i++) {
        succeed("npusim %s --input x.npy --keep-state --output-dir out", runs[i]);
        cr_expect_arr_eq(sandbox_read_array("out/output_0.npy").data, ((int8_t[]){7, -9, -128, 127, 1, 2}), 6);
    }
    TensorList arrays;
    Error error;
    cr_assert(npz_read(sandbox_arena(), sandbox_read("apart/delay_vela.npz"), &arrays, &error), "%s", error.message);
    cr_expect_eq(*(const int64_t *)npz_find(&arrays, "variable_region")->data, 5);
    assert_contains(fail_with(2, "npusim compile delay.tosa --separate-persistent-region"), "--output-format raw");
}

Test(tosa_commands, fuzz_makes_tosa_graphs) {
    assert_contains(succeed("npusim fuzz --tosa --count 5").out, "0 failures");
}
