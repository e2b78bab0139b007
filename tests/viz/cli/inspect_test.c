// inspect and disasm, and run on the kinds of compiled file that hold no graph.
#include "common/image/payload.h"
#include "tests/viz/cli/drive.h"

TestSuite(inspect, .init = sandbox_open, .fini = sandbox_close);

static const char skip_connection[] =
    "{'inputs': [{'name': 'image', 'shape': [1, 16, 16, 8], 'scale': 0.5, 'zero_point': -3}], 'layers': ["
    "{'op': 'CONV_2D', 'name': 'skip', 'filters': 64}, {'op': 'CONV_2D', 'name': 'a', 'filters': 64}, "
    "{'op': 'CONV_2D', 'name': 'b', 'filters': 64}, {'op': 'ADD', 'name': 'sum', 'inputs': ['skip', 'b']}]}";

Test(inspect, names_what_is_alive_at_the_peak) {
    sandbox_write_network("net.json", skip_connection);
    succeed("npusim compile net.json --accelerator-config ethos-u55-64 --disable cascade --disable prefetch-weights");
    const char *text = succeed("npusim inspect output/net_vela.tflite --json report.json").out;
    assert_contains(text, "ethos-u55-64");
    assert_contains(text, "scale 0.5, zero point -3");
    assert_contains(text, "output of 0 CONV_2D 'skip'");
    const cJSON *report = parse_json(sandbox_text("report.json"));
    cr_assert_eq(number_at(report, "peaks.0.live_bytes"), 3 * 16 * 16 * 64);
    cr_assert_str_eq(text_at(report, "peaks.0.during"), "2 CONV_2D 'b'");
    cr_assert_str_eq(text_at(report, "inputs.0.name"), "image");
}

Test(inspect, a_file_for_another_npu_is_refused_with_both) {
    succeed("npusim compile models/kws.json --accelerator-config ethos-u65-256");
    const char *message = fail_with(2, "npusim run output/kws_vela.tflite --accelerator-config ethos-u65-512");
    assert_contains(message, "ethos-u65-256 (configuration word 0x10003008), not for ethos-u65-512 (0x10006009)");
    assert_contains(message, "MACs per cycle (256 and 512)");
}

Test(inspect, disasm_shows_fields_in_real_units) {
    sandbox_write_network("net.json", "{'inputs': [{'shape': [1, 64], 'zero_point': -7}], 'layers': "
                                      "[{'op': 'FULLY_CONNECTED', 'name': 'dense', 'units': 10}]}");
    const char *text = succeed("npusim disasm net.json --disable prefetch-weights --json report.json").out;
    assert_contains(text, "operator 0 FULLY_CONNECTED 'dense'");
    assert_contains(text, "IFM_ZERO_POINT    -7");
    assert_contains(text, "= CONV int8 1x1x64 @1:");
    const cJSON *operation = json_at(parse_json(sandbox_text("report.json")), "streams.0.operations.0");
    cr_assert_eq(number_at(operation, "ofm.shape.2"), 10);
    cr_assert_eq(number_at(operation, "ifm.zero_point"), -7);
    cr_assert_str_eq(text_at(operation, "commands.0.name"), "IFM_REGION");
    cr_assert_null(strstr(succeed("npusim disasm models/kws.json --operations --json report.json").out, "IFM_REGION"));
}

Test(inspect, a_device_fault_is_explained) {
    const char *text = succeed("npusim disasm models/kws.json --status 0x804 --qread 0").out;
    assert_contains(text, "bus fault on AXI1 while reading commands");
    assert_contains(text, "no command had been read");
    const cJSON *report = report_of("disasm models/kws.json");
    int after_first = 4 * ((int)number_at(report, "streams.0.operations.0.word") + 1);
    assert_contains(succeed("npusim disasm models/kws.json --qread %d", after_first).out, "perhaps unfinished: ");
    assert_contains(fail_with(2, "npusim disasm models/kws.json --qread 0x100000"), "no stream");
    assert_contains(fail_with(2, "npusim disasm models/kws.json --status 80f"), "0x804");
}

Test(inspect, a_raw_file_computes_what_its_tflite_does) {
    sandbox_write_network("net.json", "{'inputs': [{'shape': [1, 8, 8, 8], 'type': 'uint8'}], 'layers': "
                                      "[{'op': 'CONV_2D', 'filters': 8}]}");
    succeed("head -c 512 models/kws.json >x.bin && npusim run net.json --input x.bin --output-dir wanted");
    const char *const variants[] = {"", "--separate-io-regions", "--accelerator-config ethos-u65-256"};
    for (int i = 0; i < COUNT_OF(variants); i++) {
        succeed("npusim compile net.json --output-format raw %s", variants[i]);
        succeed("npusim run output/net_vela.npz --input x.bin --output-dir got");
        Bytes wanted = sandbox_read("wanted/output_0.npy"), got = sandbox_read("got/output_0.npy");
        cr_assert_arr_eq(got.data + got.size - 512, wanted.data + wanted.size - 512, 512);
        assert_contains(succeed("npusim inspect output/net_vela.npz").out, "uint8");
    }
}

Test(inspect, a_raw_file_keeps_its_quantisation) {
    sandbox_write_network("net.json", "{'inputs': [{'shape': [1, 4], 'scale': 0.25, 'zero_point': -3}], 'layers': "
                                      "[{'op': 'QUANTIZE', 'scale': 0.5, 'zero_point': 7}]}");
    const float reals[] = {-2, 0.5F, 1, 3};
    sandbox_write_array("x.npy", TYPE_FLOAT32, (Shape){2, {1, 4}}, reals);
    succeed("npusim compile net.json --output-format raw");
    assert_contains(succeed("npusim inspect output/net_vela.npz").out, "scale 0.25, zero point -3");
    succeed("npusim run output/net_vela.npz --input x.npy --dequantise --output-dir got");
    cr_assert_arr_eq(sandbox_read_array("got/output_0.npy").data, reals, sizeof reals);
}

// DMA0_SRC_REGION 0, DMA0_SRC 16, DMA0_DST_REGION 1, DMA0_DST 0, DMA0_LEN 16, DMA_START, then a last word.
static void write_copy_payload(uint32_t last) {
    const uint32_t words[] = {0x130, 0x4030, 16, 0x10131, 0x4031, 0, 0x4032, 16, 0x10, last};
    Bytes payload;
    Error error;
    cr_assert(
        payload_write(sandbox_arena(), &(Payload){.commands = {(const void *)words, sizeof words}}, &payload, &error));
    sandbox_write("payload.bin", payload);
    sandbox_write("constants.bin", test_bytes("0123456789abcdefGHIJKLMNOPQRSTUV"));
    sandbox_write("arena.bin", test_bytes("...................."));
}

Test(inspect, a_bare_payload_runs_in_the_regions_it_is_given) {
    write_copy_payload(0xFFFF0000);
    succeed("npusim run payload.bin --region 0=constants.bin --region 1=arena.bin --output-dir after");
    cr_assert_str_eq(sandbox_text("after/region_1.bin"), "GHIJKLMNOPQRSTUV....");
    assert_contains(fail_with(1, "npusim run payload.bin --region 0=constants.bin"),
                    "DMA at word 8: it writes its destination at bytes 0x0..0xf of region 1, which is not mapped");
    assert_contains(succeed("npusim inspect payload.bin").err, "peak is not known");
}

Test(inspect, a_stream_that_cannot_run_is_still_listed) {
    write_copy_payload(0x3FF);
    Outcome outcome = shell("npusim disasm payload.bin");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.out, "= DMA 16 B @0:0x10 -> @1:0x0");
    assert_contains(outcome.err, "word 9");
    assert_contains(fail_with(1, "npusim run payload.bin --region 0=constants.bin --region 1=arena.bin"), "word 9");
}
