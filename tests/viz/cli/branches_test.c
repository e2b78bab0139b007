#include "tests/viz/cli/drive.h"

#define MAP "'type':'int8','shape':[1,8,8,8],'scale':0.05,'zero_point':0"
#define BRANCH(layer) "{'inputs':[{" MAP "}],'layers':[{" layer ",'scale':0.05,'zero_point':0}]}"
#define COMMAND(name) "npusim " name " if.json --ignore-ops MAX_POOL_2D --json - "

// Only the branch for a true condition has work for the NPU.
static void open_with_branches(void) {
    sandbox_open();
    sandbox_write_network(
        "if.json", "{'inputs':[{'name':'c','type':'bool','shape':[1]},{'name':'x'," MAP "}],'layers':[{'op':'IF',"
                   "'inputs':['c','x'],'then_subgraph':1,'else_subgraph':2,'outputs':[{'name':'y'," MAP "}]}],"
                   "'subgraphs':[" BRANCH("'op':'CONV_2D','filters':8,'kernel':3") "," BRANCH(
                       "'op':'MAX_POOL_2D','kernel':1") "]}");
    sandbox_write_array("x.npy", TYPE_INT8, (Shape){4, {1, 8, 8, 8}}, (int8_t[512]){1, 2, 3});
}

static void write_conditions(int count, const uint8_t *conditions) {
    sandbox_write_array("c.npy", TYPE_BOOL, (Shape){2, {count, 1}}, conditions);
}

TestSuite(branches, .init = open_with_branches, .fini = sandbox_close);

Test(branches, a_stream_in_a_branch_that_is_not_taken_is_not_judged) {
    write_conditions(2, (uint8_t[]){0, 0});
    const cJSON *run = parse_json(succeed(COMMAND("run") "--input c.npy --input x.npy").out);
    cr_assert(cJSON_IsNull(json_at(run, "exact")));
    cr_assert_eq(number_at(run, "cycles"), 0);
    Outcome verify = succeed(COMMAND("verify") "--input c.npy --input x.npy");
    cr_assert_str_eq(text_at(parse_json(verify.out), "verdict"), "not-judged");
    cr_assert_eq(number_at(parse_json(verify.out), "streams_not_run"), 1);
    assert_contains(verify.err, "no input took a branch");
}

Test(branches, any_sample_that_takes_the_branch_gives_a_verdict) {
    for (int taken = 0; taken < 3; taken++) {
        write_conditions(3, (uint8_t[]){taken == 0, taken == 1, taken == 2});
        cr_assert(
            cJSON_IsTrue(json_at(parse_json(succeed(COMMAND("run") "--input c.npy --input x.npy").out), "exact")));
        const cJSON *verify = parse_json(succeed(COMMAND("verify") "--input c.npy --input x.npy").out);
        cr_assert_str_eq(text_at(verify, "verdict"), "exact");
        cr_assert_eq(number_at(verify, "streams_not_run"), 0);
    }
}

Test(branches, bit_exact_says_which_streams_it_leaves_out) {
    write_conditions(1, (uint8_t[]){0});
    assert_contains(succeed("npusim run if.json --input c.npy --input x.npy").out, "but for 1 command stream");
    assert_contains(succeed("npusim verify if.json --input c.npy --input x.npy").out, "but for 1 command stream");
    cr_assert_null(strstr(succeed("npusim verify if.json").out, "but for"));
}

Test(branches, a_profile_blames_no_unit_for_time_that_is_all_in_branches) {
    assert_contains(text_at(report_of("profile if.json"), "verdict.0"), "in subgraphs");
}

Test(branches, bit_exact_says_which_operations_a_stream_branched_past) {
    sandbox_write_network("net.json", SMALL_NETWORK);
    sandbox_write("end.s", test_bytes("BRANCH when=always to=end\nDMA_START\n"
                                      "DMA0_SRC_REGION region=0 tables=no indexed=no dimensions=1\nDMA0_SRC 0\n"
                                      "DMA0_DST_REGION region=1 tables=no indexed=no\nDMA0_DST 0\n"
                                      "DMA0_LEN 16\nDMA0_SIZE0 1\nDMA_WAIT 0\nend:\nSTOP 65535\n"));
    succeed("npusim compile net.json --accelerator-config ethos-u85-128 --output-dir . &&"
            "npusim disasm net_vela.tflite --source | grep -v ^STOP | cat - end.s > net.s &&"
            "npusim asm net.s --into net_vela.tflite");
    Outcome verify = succeed("npusim verify net.json --compiled output/net_vela.tflite --json -");
    cr_assert_eq(number_at(parse_json(verify.out), "operations_not_run"), 1);
    assert_contains(verify.err, "but for 1 NPU operation in branches");
}
