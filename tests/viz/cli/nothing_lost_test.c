#include "tests/viz/cli/drive.h"

TestSuite(nothing_lost, .init = sandbox_open_with_network, .fini = sandbox_close);

Test(nothing_lost, no_output_replaces_an_input_by_any_name) {
    static const char *const attempts[] = {
        "run net.json --json net.json",
        "ref net.json --json ./link.json",
        "run net.json --platform board.json --json hard.json",
        "sweep net.json --accelerator-config ethos-u55-32 --platform corstone-300,board.json --csv board.json",
        "run echo.json --input out/output_0.npy --output-dir out",
        "export net.c --output-dir .",
    };
    sandbox_write_network("board.json", "{'axi0': {}}");
    sandbox_write_network("echo.json", "{'inputs': [{'shape': [1, 4]}], 'layers': [{'op': 'RELU'}]}");
    succeed("ln -s net.json link.json && ln board.json hard.json && npusim ref echo.json --output-dir out && "
            "npusim export net.json --output-dir . && cksum *.json net* out/* >before");
    for (int i = 0; i < COUNT_OF(attempts); i++)
        assert_contains(fail_with(2, "npusim %s", attempts[i]), "input");
    succeed("cksum *.json net* out/* | cmp - before");
}

// A limit on file size stands in for a full disk.
Test(nothing_lost, a_full_disk_leaves_the_old_files_and_nothing_else) {
    succeed("npusim compile net.json && npusim export net.json && cksum output/* >before");
    assert_contains(fail_with(2, "ulimit -f 4; npusim compile net.json --accelerator-config ethos-u55-32"),
                    "net_vela.tflite");
    assert_contains(fail_with(2, "ulimit -f 8; npusim export net.json --accelerator-config ethos-u55-32"), "net.c");
    succeed("cksum output/* | cmp - before && test $(ls -A output | wc -l) = 5");
    assert_contains(fail_with(2, "npusim run net.json --json - >/dev/full"), "standard output");
}

// The summary is a pipe that nobody reads, so the command waits there with the model's file open.
Test(nothing_lost, an_interrupt_leaves_the_old_files_and_nothing_else) {
    succeed("mkdir output && echo old >output/net_vela.tflite && mkfifo "
            "output/net_summary_Ethos_U55_High_End_Embedded.csv");
    succeed("npusim compile net.json & until ls -l /proc/$!/fd | grep -q /output/; do kill -0 $! || exit; sleep 0.01; "
            "done; kill -KILL $!");
    cr_assert_str_eq(sandbox_text("output/net_vela.tflite"), "old\n");
    cr_assert_str_eq(succeed("ls -A output | wc -l").out, "2\n");
}

Test(nothing_lost, names_stay_text_in_every_output) {
    static const char *const lines[] = {"run",
                                        "ref",
                                        "compile --verbose-all",
                                        "verify",
                                        "inspect",
                                        "disasm",
                                        "export",
                                        "profile --csv out.csv --trace trace.json",
                                        "sweep --plot out.svg --csv sweep.csv"};
    const char *name = "=1+1\\\",<b>*/\\u001b[2J\\n#error?\\\\";
    sandbox_write_network("=<b>\033.json", arena_printf(sandbox_arena(),
                                                        "{'inputs': [{'name': '%s!', 'shape': [1, 4, 4, 8]}], "
                                                        "'layers': [{'op': 'CONV_2D', 'name': '%s?', 'filters': 8},"
                                                        "{'op': 'TANH', 'name': '%s'}]}",
                                                        name, name, name));
    for (int i = 0; i < COUNT_OF(lines); i++) {
        Outcome outcome = succeed("npusim %s =* --json report.json %s", lines[i], i == 1 ? "" : "--ignore-ops TANH");
        cr_assert(!strchr(outcome.out, '\033') && !strchr(outcome.err, '\033'), "%s let an escape code through",
                  lines[i]);
        parse_json(sandbox_text("report.json"));
    }
    parse_json(sandbox_text("trace.json"));
    succeed("! grep -E '(^|,)\"?=' *.csv output/*.csv && ! grep '<b>' out.svg");
    succeed("cc -Wall -Werror -trigraphs -fsyntax-only output/*.c");
}

Test(nothing_lost, no_output_replaces_another_and_a_refusal_comes_before_the_work) {
    assert_contains(fail_with(2, "npusim profile net.json --json a --csv ./a"), "both write");
    assert_contains(fail_with(2, "npusim profile net.json --json new/a --csv new//a"), "both be this file");
    assert_contains(fail_with(2, "npusim compile net.json --json ./output/net_vela.tflite"), "both be this file");
    assert_contains(fail_with(2, "npusim sweep net.json --csv net.json"), "input");
    succeed("test ! -e output/sweep");
}

#ifndef __SANITIZE_ADDRESS__ // which cannot start under such a limit
Test(nothing_lost, running_out_of_memory_is_a_message_and_no_crash) {
    int refused = 0;
    for (int kibibytes = 8000; kibibytes <= 24000; kibibytes += 2000) {
        if (shell("ulimit -v %d; npusim --version", kibibytes).status != 0)
            continue;
        Outcome outcome = shell("ulimit -v %d; npusim compile models/mobilenet.json --threads 1", kibibytes);
        cr_assert(outcome.status == 0 || (outcome.status == 2 && strstr(outcome.err, "memory")), "%s", outcome.err);
        refused += outcome.status != 0;
    }
    if (!refused)
        cr_skip_test("no limit lay between what it takes to start and to compile");
}
#endif

Test(nothing_lost, a_report_to_an_open_descriptor_adds_to_what_is_there) {
    static const char *const ways[] = {"/dev/stdout >>log",    "/dev/stderr 2>>log",    "/dev/fd/5 5>>log",
                                       "link >>log",           "/proc/self/fd/1 >>log", "log >>log",
                                       "/dev/fd/1 | cat >>log"};
    succeed("ln -s /dev/stdout link");
    for (int i = 0; i < COUNT_OF(ways); i++) {
        succeed("echo earlier >log && npusim run net.json --json %s", ways[i]);
        const char *log = sandbox_text("log");
        cr_assert(strncmp(log, "earlier\n{", 9) == 0 && !strstr(log, "Cycles "), "%s gave %s", ways[i], log);
        cr_assert_gt(number_at(parse_json(log + 8), "cycles"), 0);
    }
    succeed("{ echo first; npusim run net.json --json /dev/stdout; echo last; } >log");
    cr_assert_str_eq(succeed("sed -n '1p;$p' log").out, "first\nlast\n");
    fail_with(2, "cp log before && npusim run net.json --json /dev/stdin <log");
    assert_contains(fail_with(2, "npusim profile net.json --json - --csv /dev/stdout"), "both write");
    succeed("cmp log before && ln -s later dangling && npusim ref net.json --json dangling && test -L dangling -a -s "
            "later");
}

Test(nothing_lost, a_read_only_file_stays) {
    static const char *const attempts[][2] = {{"run net.json --json a.json", "a.json"},
                                              {"compile net.json --output-dir .", "net_vela.tflite"},
                                              {"export net.json --symbol m --output-dir .", "m.c"},
                                              {"ref net.json --output-dir .", "output_0.npy"}};
    for (int i = 0; i < COUNT_OF(attempts); i++) {
        const char *name = attempts[i][1];
        assert_contains(fail_with(2, "echo old >%s && chmod a-w %s && npusim %s", name, name, attempts[i][0]),
                        "read-only");
        cr_assert_str_eq(sandbox_text(name), "old\n");
    }
    succeed("test ! -e m.h");
}

Test(nothing_lost, no_export_replaces_another_models_or_the_users_source) {
    succeed("for name in 猫 犬 a-b a_b net_test main; do cp net.json $name.json; done");
    succeed("for name in 猫 犬 猫 a-b net; do npusim export $name.json || exit; done; echo 'int x;' >output/main.c");
    succeed("test $(ls output/*.h | wc -l) = 4 && cc -fsyntax-only output/*.c && cksum output/* >before");
    static const char *const clashes[] = {"a_b", "net_test", "main"};
    for (int i = 0; i < COUNT_OF(clashes); i++)
        assert_contains(fail_with(2, "npusim export %s.json", clashes[i]), "is not an export of");
    succeed("cksum output/* | cmp - before && npusim export a_b.json --symbol a_b && grep -q a_b.json output/a_b.h");
}

Test(nothing_lost, stale_outputs_go_only_if_npusim_wrote_them) {
    sandbox_write_network("three.json",
                          "{'inputs': [{'shape': [1, 4]}], 'layers': [{'op': 'RELU', 'name': 'a'}, "
                          "{'op': 'TANH', 'name': 'b'}, {'op': 'RELU', 'name': 'c'}], 'outputs': ['a', 'b', 'c']}");
    succeed("npusim ref three.json --output-dir out && echo edited >>out/output_2.npy && cp out/output_1.npy "
            "out/output_7.npy");
    succeed("npusim run net.json --timing-only --output-dir out && test -e out/output_1.npy");
    const char *warnings = succeed("npusim run net.json --output-dir out").err;
    assert_contains(warnings, "output_2.npy is no result of this run");
    assert_contains(warnings, "output_7.npy is no result of this run");
    cr_assert_str_eq(succeed("ls out").out, "output_0.npy\noutput_2.npy\noutput_7.npy\n");
}
