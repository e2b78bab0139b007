#include "common/formats/arrays/npy.h"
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

Test(tosa_commands, fuzz_makes_tosa_graphs) {
    assert_contains(succeed("npusim fuzz --tosa --count 5").out, "0 failures");
}
