// `npusim view` as a user runs it, and its page of the manual.
#include "common/base/file.h"
#include "tests/viz/cli/drive.h"
#include "viz/viewer/script/verbs.h"

TestSuite(view, .init = sandbox_open_with_network, .fini = sandbox_close);

static const char *manual_page(void) {
    Bytes page;
    Error error;
    cr_assert(file_read(sandbox_arena(), "docs/use/viewer.md", &page, &error));
    return (const char *)page.data;
}

// The next fenced block from `*at` on.
static Bytes code_block(const char **at) {
    const char *start = strchr(strstr(*at, "```"), '\n') + 1, *end = strstr(start, "```");
    *at = end + strlen("```");
    return (Bytes){(const uint8_t *)start, end - start};
}

Test(view, the_walk_through_finds_the_planted_bug) {
    const char *at = strstr(manual_page(), "## Finding a planted bug");
    sandbox_write("plant.sh", code_block(&at));
    sandbox_write("hunt.txt", code_block(&at));
    succeed("ln -s \"$(readlink models)/../docs\" .");
    // The page's last command opens the window. Here it follows the script in place of a person.
    const char *out = succeed("sed -i '$s/$/ --script hunt.txt --screenshot bug.png/' plant.sh && sh -e plant.sh").out;
    assert_contains(out, "] = -88\n");
    assert_contains(out, "] of 'blur'\nWRONG: the reference has");
    assert_contains(out, "ACTIVATION_MAX -88, set at word");
    cr_assert_eq(memcmp(sandbox_read("bug.png").data, "\x89PNG", 4), 0);
    assert_contains(fail_with(1, "npusim view docs/examples/clamp.json --compiled clamp_vela.tflite --script hunt.txt "
                                 "--screenshot good.png"),
                    "hunt.txt: line 1");
}

Test(view, a_wrong_file_without_a_source_map_has_the_sources_numbers_and_names) {
    succeed(
        "ln -s \"$(readlink models)/../docs\" . && "
        "npusim compile docs/examples/clamp.json --accelerator-config ethos-u55-128 --no-source-map --output-dir .");
    succeed("LC_ALL=C sed 's/\\x27\\x01\\xf8\\xff/\\x27\\x01\\xa8\\xff/' clamp_vela.tflite >broken.tflite");
    succeed("printf '%%s\\n' 'goto mismatch' \"expect 1 DEPTHWISE_CONV_2D 'blur'\" 'expect wrong value' "
            "'goto operator 2' 'expect 2 CONV_2D' >hunt.txt");
    succeed("npusim view docs/examples/clamp.json --compiled broken.tflite --script hunt.txt --screenshot bug.png");
}

// The second layer has a bias that is off by one, which the third hides.
Test(view, a_difference_opens_with_the_operators_own_input_in_place) {
    for (int bias = 0; bias < 2; bias++)
        sandbox_write_network(
            bias ? "other.json" : "net.json",
            arena_printf(sandbox_arena(),
                         "{'inputs': [{'shape': [1, 6, 6, 3]}], 'layers': [{'op': 'CONV_2D', 'filters': 8}, "
                         "{'op': 'CONV_2D', 'name': 'off', 'filters': 3, 'bias': {'values': [5, %d, 9]}, "
                         "'scale': 0.1, 'zero_point': 0}, "
                         "{'op': 'FULLY_CONNECTED', 'units': 1, 'activation': 'relu', 'bias': {'values': -400000}, "
                         "'scale': 0.1, 'zero_point': -128}]}",
                         bias));
    succeed("npusim compile other.json --output-dir .");
    cr_assert_eq(shell("npusim verify net.json --compiled other_vela.tflite --json report.json").status, 1);
    const cJSON *report = parse_json(sandbox_text("report.json"));
    cr_assert_str_eq(text_at(report, "verdict"), "differs");
    const char *out = succeed("printf '%%s\\n' 'expect On an input chosen for operator 1' 'print element' >look.txt && "
                              "npusim view net.json --compiled other_vela.tflite --difference --script look.txt "
                              "--screenshot look.png")
                          .out;
    assert_contains(out, arena_printf(sandbox_arena(), "] = %.0f\n", number_at(report, "difference.actual")));
    assert_contains(out, arena_printf(sandbox_arena(), ",1] of 'off'\nWRONG: the reference has %.0f\n",
                                      number_at(report, "difference.expected")));
    assert_contains(fail_with(1, "npusim view net.json --difference --screenshot look.png"),
                    "no operator that differs");
    assert_contains(fail_with(2, "npusim view other_vela.tflite --difference --screenshot look.png"),
                    "no source network");
}

Test(view, the_manual_has_every_verb) {
    const char *page = manual_page();
    for (int i = 0; i < script_verb_count; i++)
        cr_assert(strstr(page, arena_printf(sandbox_arena(), "`%s", script_verbs[i].name)), "%s", script_verbs[i].name);
}

Test(view, without_a_display_it_points_to_the_html_profile) {
    const char *message = fail_with(2, "env -u DISPLAY -u WAYLAND_DISPLAY -u SDL_VIDEODRIVER npusim view net.json");
    assert_contains(message, "no display");
    assert_contains(message, "profile FILE --html");
}

Test(view, a_script_prints_and_measures) {
    sandbox_write(
        "s.txt",
        test_bytes(
            "# as Windows saves it\r\n  goto end \r\n\r\nprint cursor\r\nbreak command conv\nbreak write 0x10 4\n"
            "print breakpoints\nprint findings\nprint memory 0 2\nspeed 100\ngoto start\nplay\n"
            "wait 500\nprint cursor\nsize 320 200\nmeasure\nquit\nnonsense\n"));
    const char *out = succeed("SDL_VIDEODRIVER=dummy npusim view net.json --script s.txt").out;
    double cycles = number_at(parse_json(succeed("npusim run net.json --json -").out), "cycles");
    assert_contains(out, arena_printf(sandbox_arena(), "cycle %.0f, STOP", cycles));
    assert_contains(out, "2 breakpoints\nany CONV\na write to 4 B at ");
    assert_contains(out, "0 findings\n0x0: ");
    assert_contains(out, "cycle 50, ");
    assert_contains(out, "slowest seek");
}

Test(view, a_bad_line_is_named_and_nothing_is_written) {
    static const char *const cases[][2] = {{"stpe block", "did you mean 'step'"},
                                           {"step block 1 2", "the form is: step"},
                                           {"goto cycle -1", "a number from 0 to"},
                                           {"goto word 999999", "ends before word"},
                                           {"break operator nobody", "no operator in the list is 'nobody'"},
                                           {"break command CONW", "did you mean 'CONV'"},
                                           {"screenshot net.json", "net.json"},
                                           {"open missing.tflite", "missing.tflite"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        sandbox_write("s.txt", test_bytes(arena_printf(sandbox_arena(), "step cycle\n%s\n", cases[i][0])));
        const char *message = fail_with(2, "npusim view net.json --script s.txt --screenshot out.png");
        assert_contains(message, "s.txt: line 2: ");
        assert_contains(message, cases[i][1]);
    }
    succeed("test ! -e out.png && npusim compile models/kws.json --output-dir .");
    assert_contains(fail_with(2, "npusim view net.json --compiled kws_vela.tflite --screenshot out.png"),
                    "was not compiled from");
}

Test(view, a_tensor_that_two_streams_fill_is_no_mismatch) {
    sandbox_write_network(
        "shared.json",
        "{'inputs': [{'shape': [1, 4, 4, 16]}], 'layers': ["
        "{'op': 'CONV_2D', 'name': 'a', 'filters': 16, 'scale': 0.1, 'zero_point': 0},"
        "{'op': 'CONV_2D', 'name': 'b', 'filters': 16, 'scale': 0.1, 'zero_point': 0},"
        "{'op': 'MAX_POOL_2D', 'name': 'c', 'inputs': ['a'], 'kernel': 3, 'stride': 1, 'padding': 'same'},"
        "{'op': 'CONCATENATION', 'inputs': ['b', 'c'], 'axis': 3}]}");
    sandbox_write("s.txt", test_bytes("expect ✓ equals the reference"));
    succeed("npusim view shared.json --ignore-ops MAX_POOL_2D --script s.txt --screenshot out.png");
}
