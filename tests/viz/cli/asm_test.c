#include "tests/evidence/evidence.h"
#include "tests/evidence/round_trip.h"

#define COPY                                                                                                  \
    "npu ethos-u55-128\nDMA_START\n  DMA0_SRC_REGION region=0 shram=no dimensions=1\n  DMA0_SRC 0\n"          \
    "  DMA0_DST_REGION region=1 shram=no dimensions=1\n  DMA0_DST 0x10 ; after the first 16\n  DMA0_LEN 16\n" \
    "DMA_WAIT 0\nSTOP 65535\n"

static void open_with_evidence(void) {
    sandbox_open_with_network();
    evidence_link("evidence", "tests/evidence");
}

TestSuite(assembler, .init = open_with_evidence, .fini = sandbox_close);

Test(assembler, every_kept_stream_round_trips) {
    static const char *const patterns[] = {"evidence/u[58]5/*.tflite", "evidence/u[58]5/*.npz",
                                           "evidence/executorch/[bd]*.bpte"};
    for (int i = 0; i < COUNT_OF(patterns); i++)
        cr_assert_gt(assert_round_trips(patterns[i]), 1);
}

Test(assembler, a_file_still_computes_its_model) {
    succeed(
        "npusim compile net.json --ignore-ops MAX_POOL_2D && npusim disasm output/net_vela.tflite --source > net.s");
    assert_contains(succeed("npusim asm net.s --into output/net_vela.tflite --output-dir again").out,
                    "0 hazards, 0 warnings");
    assert_contains(succeed("npusim verify net.json --compiled again/net_vela.tflite").out, "bit-exact");
    assert_contains(succeed("npusim disasm again/net_vela.tflite").out, "operator 0 CONV_2D");
    fail_with(2, "npusim asm net.s --into output/net_vela.tflite");
    assert_contains(fail_with(2, "npusim asm net.s --into net.json"), "compile it first");
}

Test(assembler, a_program_still_passes_its_tests_when_its_streams_grow) {
    static const char *const names[] = {"delegates.bpte", "branch.bpte"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        succeed("npusim disasm evidence/executorch/%s --source | sed 's/^STOP.*/KERNEL_WAIT 0\\n&/' > more.s",
                names[i]);
        succeed("npusim asm more.s --into evidence/executorch/%s && npusim verify output/%s", names[i], names[i]);
        assert_contains(succeed("npusim disasm output/%s", names[i]).out, "KERNEL_WAIT");
    }
}

Test(assembler, an_edit_leaves_the_next_operation_alone) {
    succeed("npusim compile net.json && npusim disasm output/net_vela.tflite --source > net.s");
    succeed("sed '0,/ACTIVATION_MAX.*/s//ACTIVATION_MAX 5/' net.s > edited.s");
    succeed("npusim asm edited.s --into output/net_vela.tflite --output-dir edited");
    const char *limits =
        succeed("npusim disasm edited/net_vela.tflite --source | awk '/ACTIVATION_MAX/ {print $2}'").out;
    cr_assert(strncmp(limits, "5\n127\n", 6) == 0, "%s", limits);
    fail_with(1, "npusim verify net.json --compiled edited/net_vela.tflite");
}

Test(assembler, a_hand_written_stream_runs) {
    sandbox_write("copy.s", test_bytes("\xEF\xBB\xBF" COPY));
    sandbox_write("from.bin", test_bytes("sixteen letters."));
    succeed("sed -i 's/$/\\r/' copy.s && npusim asm copy.s && printf %%032d 0 > to.bin");
    succeed("npusim run output/copy.bin --region 0=from.bin --region 1=to.bin --output-dir after");
    cr_assert_str_eq(sandbox_text("after/region_1.bin"), "0000000000000000sixteen letters.");
}

Test(assembler, errors_give_line_and_column) {
    static const struct {
        const char *edit, *message;
    } cases[] = {
        {"s/DMA0_LEN/DMA0_LENG/",
         "7:3: the Ethos-U55 or U65 has no command or register 'DMA0_LENG'; did you mean DMA0_LEN?"},
        {"s/region=1/region=8/", "5:26: region must be a whole number from 0 to 7"},
        {"3s/shram=no/shram=maybe/", "3:34: shram cannot be 'maybe'"},
        {"3s/shram=no//", "3:3: DMA0_SRC_REGION lacks its field shram"},
        {"3s/shram=no/region=1/", "3:28: region is given twice"},
        {"/DMA0_LEN/d", "2:1: an operation lists each register that it uses, and this DMA_START lacks DMA0_LEN"},
        {"4p", "5:3: this operation has DMA0_SRC already, on line 4"},
        {"2d", "2:3: a register comes after the operation"},
        {"s/DMA0_LEN/DMA0_SIZE0/", "7:3: the ethos-u55-128 lacks DMA0_SIZE0"},
        {"/STOP/d", "8:1: the stream must end with STOP"},
        {"$a DMA_WAIT 0", "10:1: this can never run"},
        {"1d", "1:1: name the NPU first"},
        {"1a stream 1", "2:1: a bare payload has no stream 1"},
    };
    sandbox_write("copy.s", test_bytes(COPY));
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_contains(fail_with(2, "sed '%s' copy.s > bad.s && npusim asm bad.s", cases[i].edit),
                        arena_printf(sandbox_arena(), "bad.s:%s", cases[i].message));
    succeed("test ! -e output");
}

Test(assembler, a_branch_follows_its_label) {
    sandbox_write("jump.s", test_bytes("npu ethos-u85-128\nBRANCH when=always to=end\nDMA_WAIT 0\nend:\nSTOP 65535\n"));
    assert_contains(succeed("npusim asm jump.s && npusim disasm output/jump.bin").out, "bytes=12");
    cr_assert_eq(assert_round_trips("output/jump.bin"), 1);
    assert_contains(fail_with(2, "sed -i /^end/d jump.s && npusim asm jump.s"), "2:23: this stream has no label 'end'");
}
