#include "common/formats/arrays/npy.h"
#include "tests/viz/cli/drive.h"

#define RUN "npusim run net.json --json - --input "

// The network's seven scores are its input. The samples rank class 0 first, second and last, and the last is all ties.
static const int8_t scores[4][7] = {{9, 1, 2, 3, 4, 5, 6}, {8, 9, 2, 3, 4, 5, 6}, {0, 9, 2, 3, 4, 5, 6}, {0}};

static void open_with_scores(void) {
    sandbox_open();
    sandbox_write_network("net.json", "{'inputs':[{'shape':[1,1,1,7]}],'layers':[{'op':'MAX_POOL_2D','kernel':1}]}");
    sandbox_write_array("set.npy", TYPE_INT8, (Shape){2, {4, 7}}, scores);
}

static void write_sample(const char *folder, const char *name, int sample) {
    succeed("mkdir -p '%s'", folder);
    sandbox_write_array(arena_printf(sandbox_arena(), "%s/%s", folder, name), TYPE_INT8, (Shape){1, {7}},
                        scores[sample]);
}

static double top1_of(const char *options) {
    return number_at(parse_json(succeed(RUN "%s", options).out), "accuracy.top1");
}

TestSuite(accuracy, .init = open_with_scores, .fini = sandbox_close);

Test(accuracy, ranks_scores_and_counts_confusions) {
    Outcome outcome =
        succeed("printf '0\\n0\\n0\\n5\\n' >labels && " RUN "set.npy --labels labels --confusion plot.svg");
    const cJSON *accuracy = json_at(parse_json(outcome.out), "accuracy");
    cr_assert(number_at(accuracy, "top1") == 0.25 && number_at(accuracy, "top5") == 0.5);
    cr_assert(number_at(accuracy, "ties") == 1 && number_at(accuracy, "predictions.3") == 0);
    cr_assert(number_at(accuracy, "confusion.1.predicted") == 1 && number_at(accuracy, "confusion.1.count") == 2);
    assert_contains(outcome.err, "takes '0' for '1', in 2 samples");
    assert_contains(sandbox_text("plot.svg"), "0 taken for 1: 2 (66.7%)");
    assert_contains(succeed("npusim ref net.json --input set.npy --labels labels").out,
                    "25.00% (1 of 4), top-5 50.00%");
}

Test(accuracy, labels_come_in_every_form) {
    succeed("printf '\\357\\273\\277a\\r\\n<b c>\\r\\nd\\r\\ne\\r\\nf\\r\\ng\\r\\nh\\r\\n\\r\\n' >classes");
    succeed("printf '\\357\\273\\277a\\r\\n<b c>\\r\\n1\\r\\nh' >names");
    cr_assert_eq(top1_of("set.npy --labels names --classes classes --confusion plot.svg"), 0.75);
    succeed("! grep '<b c>' plot.svg");
    sandbox_write_array("numbers.npy", TYPE_INT64, (Shape){1, {4}}, (const int64_t[]){0, 1, 1, 0});
    sandbox_write_array("hot.npy", TYPE_FLOAT32, (Shape){2, {4, 7}}, (const float[4][7]){{1}, {0, 1}, {1}, {0, 0, 1}});
    cr_assert(top1_of("set.npy --labels numbers.npy") == 1 && top1_of("set.npy --labels hot.npy") == 0.5);
    write_sample("tree/a", "x, y.npy", 0);
    write_sample("tree/<b c>", "z.npy", 1);
    cr_assert_eq(top1_of("tree --labels folders --classes classes"), 1);
    succeed("printf 'file,label\\n\"a/x, y.npy\",d\\n./<b c>/z.npy <b c>\\n' >tree/list.csv");
    cr_assert_eq(top1_of("tree --labels tree/list.csv --classes classes"), 0.5);
    for (int i = 2; i < 7; i++)
        write_sample(arena_printf(sandbox_arena(), "tree/c%d", i), "z.npy", 0);
    const cJSON *report = parse_json(succeed(RUN "tree --labels folders").out);
    cr_assert_str_eq(text_at(report, "accuracy.classes.1.name"), "a");
    assert_contains(fail_with(2, RUN "tree --labels tree/list.csv --classes classes"), "no line for c2/z.npy");
}

Test(accuracy, doubtful_labels_are_refused) {
    write_sample("tree/a", "2.npy", 0);
    write_sample("tree/a", "10.npy", 1);
    assert_contains(fail_with(2, "printf '0\\n1\\n' >two && " RUN "tree --labels two"), "two orders");
    assert_contains(fail_with(2, RUN "set.npy --labels two"), "2 labels for 4 samples");
    assert_contains(fail_with(2, RUN "tree --labels folders"), "give --classes");
    assert_contains(fail_with(2, RUN "tree --labels folders --classes two"), "names 2 classes");
    assert_contains(fail_with(2, "seq 4 7 >high && " RUN "set.npy --labels high"), "line 4: there is no class 7");
    assert_contains(fail_with(2, RUN "set.npy --confusion plot.svg"), "need --labels");
    assert_contains(fail_with(2, "npusim run net.json --labels two"), "needs --input");
}

Test(accuracy, a_list_may_have_whole_paths_or_those_of_windows) {
    write_sample("test/a", "1.npy", 0);
    write_sample("test/a", "2.npy", 1);
    sandbox_write("windows", test_bytes("a\\1.npy,0\r\n.\\a\\2.npy,0\r\n"));
    cr_assert_eq(top1_of("test --labels windows"), 0.5);
    succeed("mkdir train && printf '%%s\\n' train/a/1.npy,6 test/a/1.npy,0 \"$PWD/test/a/2.npy,1\" >whole");
    cr_assert_eq(top1_of("test/ --labels whole"), 1);
    assert_contains(fail_with(2, "sed s/test/train/ whole >other && " RUN "test --labels other"),
                    "no line starts with a sample's path within --input, such as 'a/1.npy'");
}

Test(accuracy, a_column_of_labels_may_have_a_heading) {
    succeed("printf 'label\\n0\\n1\\n1\\n0\\n' >column");
    cr_assert_eq(top1_of("set.npy --labels column"), 1);
    assert_contains(fail_with(2, "seq 0 4 >five && " RUN "set.npy --labels five"), "5 labels for 4 samples");
}

Test(accuracy, mistyped_options_are_found_before_any_sample_is_decoded) {
    succeed("mkdir tree && echo damaged >tree/a.npy");
    assert_contains(fail_with(2, RUN "tree --labels folder"), "or the word 'folders'");
    assert_contains(fail_with(2, RUN "tree --labels folders --classes missing"), "missing: cannot open");
    assert_contains(fail_with(2, RUN "tree --labels folders --scores 3"), "--scores");
    assert_contains(fail_with(2, "npusim ref net.json --input tree --labels missing"), "missing: cannot open");
}

Test(accuracy, variables_carry_on_only_if_asked) {
    sandbox_write_network("net.json",
                          "{'inputs':[{'shape':[1,1,7]}],'layers':[{'op':'UNIDIRECTIONAL_SEQUENCE_LSTM','units':8}]}");
    int8_t same[3][7];
    memset(same, 90, sizeof same);
    sandbox_write_array("set.npy", TYPE_INT8, (Shape){2, {3, 7}}, same);
    succeed(RUN "set.npy --output-dir apart");
    cr_assert(cJSON_IsTrue(json_at(parse_json(succeed(RUN "set.npy --keep-state --output-dir on").out), "exact")));
    const int8_t *apart = sandbox_read_array("apart/output_0.npy").data,
                 *on = sandbox_read_array("on/output_0.npy").data;
    cr_assert(!memcmp(apart, apart + 8, 8) && !memcmp(apart, on, 8) && memcmp(on, on + 8, 8) != 0);
    assert_contains(fail_with(2, RUN "set.npy --keep-state --repeat 2"), "--repeat");
}

Test(accuracy, an_output_is_fed_back_in_the_inputs_scale) {
    sandbox_write_network("net.json", "{'inputs':[{'name':'state','shape':[1,1],'scale':0.5,'zero_point':7},"
                                      "{'name':'x','shape':[1,1],'scale':1,'zero_point':0}],'layers':"
                                      "[{'op':'ADD','name':'sum','inputs':['state','x'],'scale':1,'zero_point':0}]}");
    sandbox_write_array("set.npy", TYPE_INT8, (Shape){2, {4, 1}}, (const int8_t[]){1, 2, 3, 4});
    succeed(RUN "set.npy --feed-back sum=0 --output-dir out");
    cr_assert_arr_eq(sandbox_read_array("out/output_0.npy").data, ((const int8_t[]){1, 3, 6, 10}), 4);
    assert_contains(fail_with(2, RUN "set.npy --feed-back sum=2"), "OUTPUT=INPUT");
}

Test(accuracy, tensors_are_saved_by_their_source_names) {
    sandbox_write_network("net.json", "{'inputs':[{'shape':[1,1,7,1]}],'layers':[{'op':'MAX_POOL_2D','name':'../a/b;c',"
                                      "'kernel':[1,7],'padding':'valid'},{'op':'TANH'}]}");
    succeed(RUN "set.npy --save-tensor '../a/b;c' --output-dir out");
    TensorList arrays;
    Error error;
    cr_assert(npz_read(sandbox_arena(), sandbox_read("out/tensors.npz"), &arrays, &error) && arrays.count == 1);
    cr_assert_arr_eq(npz_find(&arrays, "../a/b;c")->data, ((const int8_t[]){9, 9, 9, 0}), 4);
    succeed("npusim ref net.json --save-tensor all --output-dir out");
    cr_assert(npz_read(sandbox_arena(), sandbox_read("out/tensors.npz"), &arrays, &error) && arrays.count == 2);
    succeed("npusim ref net.json --output-dir out && test ! -e out/tensors.npz");
    assert_contains(fail_with(2, RUN "set.npy --save-tensor ../a/b:c --output-dir out"), "did you mean");
    assert_contains(fail_with(2, "npusim compile net.json && npusim run output/net_vela.tflite --save-tensor all"),
                    "source network");
}

Test(accuracy, all_tensors_leaves_out_the_handles_of_variables) {
    sandbox_write_network("net.json",
                          "{'inputs':[{'name':'x','shape':[1,4]}],'layers':[{'op':'VAR_HANDLE','name':'v'},"
                          "{'op':'ASSIGN_VARIABLE','variable':'v','input':'x'},{'op':'TANH','input':'x'}]}");
    succeed("npusim ref net.json --save-tensor all --output-dir out && test -s out/tensors.npz");
    assert_contains(fail_with(2, "npusim ref net.json --save-tensor v --output-dir out"), "no plain array");
}
