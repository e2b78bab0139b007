#include "common/target/npu_config.h"
#include "tests/viz/cli/drive.h"
#include "viz/cli/options.h"

TestSuite(manners, .init = sandbox_open_with_network, .fini = sandbox_close);

Test(manners, every_command_has_help_with_examples_and_its_options) {
    const char *overview = succeed("npusim").out, *manual = succeed("npusim help man | sed 's/\\\\-/-/g'").out;
    for (int i = 0; i < command_count; i++) {
        Outcome help = succeed("npusim %s --help", commands[i]->name);
        cr_assert_str_empty(help.err);
        assert_contains(overview, commands[i]->summary);
        assert_contains(help.out, arena_printf(sandbox_arena(), "\n  npusim %s", commands[i]->name));
        OptionList options = options_of(sandbox_arena(), commands[i]);
        FOR_EACH (option, &options) {
            assert_contains(help.out, (*option)->name);
            assert_contains(manual, (*option)->name);
            for (const Option **other = options.items; other < option; other++)
                cr_assert_str_neq((*other)->name, (*option)->name, "%s has two of them", commands[i]->name);
        }
    }
    cr_assert_str_eq(succeed("npusim help run").out, succeed("npusim run -h").out);
    cr_assert_str_eq(succeed("npusim --version").out, "npusim " NPUSIM_VERSION "\n");
}

Test(manners, mistakes_get_a_suggestion_and_status_2) {
    static const char *const cases[][2] = {
        {"rnu net.json", "did you mean 'run'"},
        {"net.json", "npusim run net.json"},
        {"run", "needs a FILE"},
        {"run net.json extra.json", "'extra.json' is one operand too many"},
        {"run net.json --platfrom=x", "did you mean --platform"},
        {"run net.json --json", "--json needs a value"},
        {"run net.json --json=", "empty path"},
        {"run net.json --no-timing=yes", "takes no value"},
        {"run net.json --repeat 0", "from 1 to"},
        {"run net.json --optimise Sise", "did you mean 'Size'"},
        {"run net.json --arena-cache-size 12Q", "'12Q' is not a size"},
        {"run net.json --disable fold-pads", "did you mean 'fold-pad'"},
        {"run net.json --ignore-ops CONV2D", "did you mean 'CONV_2D'"},
        {"run net.json --accelerator-config ethos-u55-12", "ethos-u55-128"},
        {"run net.json --cpu-tensor-alignment 48", "power of two"},
        {"run net.json --timing-only --no-timing", "nothing to simulate"},
        {"run net.json --region 9=x", "N=FILE"},
        {"run net.json --region 1=net.json", "bare driver payload"},
        {"run missing.tflite", "missing.tflite"},
        {"sweep net.json --json - --csv -", "both write to '-'"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *message = fail_with(2, "npusim %s", cases[i][0]);
        assert_contains(message, cases[i][1]);
        cr_assert_str_empty(sandbox_text(".stdout"));
    }
}

// script gives the command a terminal.
Test(manners, colour_shows_only_on_a_terminal_and_never_with_no_color) {
    const char *on_terminal = "script -qec 'npusim run net.json' /dev/null";
    assert_contains(succeed("NO_COLOR= TERM=xterm %s", on_terminal).out, "\033[32mbit-exact");
    cr_assert_null(strchr(succeed("NO_COLOR=1 TERM=xterm %s", on_terminal).out, '\033'));
    cr_assert_null(strchr(succeed("NO_COLOR= TERM=xterm npusim run net.json").out, '\033'));
}

Test(manners, bash_completes_commands_options_and_values) {
    const char *complete = "bash -c '. ./script; COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1)); _npusim; "
                           "echo \"${COMPREPLY[*]}\"' bash npusim";
    succeed("npusim help bash > script");
    cr_assert_str_eq(succeed("%s sw", complete).out, "sweep\n");
    cr_assert_str_eq(succeed("%s run --timing", complete).out, "--timing-only\n");
    cr_assert_str_eq(succeed("%s compile --optimise = S", complete).out, "Size\n");
    cr_assert_str_eq(succeed("%s run --disable fold-pa", complete).out, "fold-pad\n");
    cr_assert_str_eq(succeed("%s run --platform hi", complete).out, "himax-we2\n");
    const char *npus = succeed("%s run --accelerator-config ethos", complete).out;
    for (int i = 0; i < npu_config_count; i++)
        assert_contains(npus, npu_configs[i].name);
    assert_contains(succeed("npusim help zsh").out, ":value:(Performance Size)");
    assert_contains(succeed("npusim help fish").out, "-x -a 'Performance Size'");
}

Test(manners, lists_passes_and_platforms) {
    assert_contains(succeed("npusim passes").out, "\nfold-pad ");
    cr_assert_str_eq(succeed("npusim passes | head -n 1 | cut -d' ' -f1 | tr -d '\\n'").out,
                     text_at(report_of("passes"), "passes.0.name"));
    assert_contains(succeed("npusim run --platform list").out, "corstone-300\n");
}

Test(manners, odd_paths_and_locales_make_no_difference) {
    succeed("cp net.json './-caf\xc3\xa9 model.json'");
    const char *odd = "LC_ALL=de_DE.UTF-8 POSIXLY_CORRECT=1 npusim run --json=- -- '-caf\xc3\xa9 model.json'";
    cr_assert_eq(number_at(parse_json(succeed("%s", odd).out), "seconds"),
                 number_at(parse_json(succeed("POSIXLY_CORRECT=1 npusim run net.json --json -").out), "seconds"));
}

Test(manners, view_starts_the_viewer_beside_it_or_says_how_to_get_one) {
    succeed("cp \"$(command -v npusim)\" .");
    assert_contains(fail_with(2, "./npusim view net.json"), "profile FILE --html");
    succeed("printf '#!/bin/sh\\necho \"$@\"\\n' >npusim-view && chmod +x npusim-view");
    cr_assert_str_eq(succeed("./npusim view net.json --script=keys").out, "net.json --script=keys\n");
}

Test(manners, a_slip_gets_advice_that_works) {
    static const char *const slips[][2] = {
        {"--platform list", "'npusim run --platform'"},
        {"ref output/kws_vela.tflite", "compiled already"},
        {"ref models/kws.json --input pointer", "git lfs pull"},
        {"run models/kws.json --config pointer", "git lfs pull"},
        {"sweep models/kws.json --plot plot.png", ".svg"},
    };
    succeed("npusim compile models/kws.json && echo 'version https://git-lfs.github.com/spec/v1' >pointer");
    for (int i = 0; i < COUNT_OF(slips); i++)
        assert_contains(fail_with(2, "npusim %s", slips[i][0]), slips[i][1]);
    assert_contains(succeed("npusim run output/kws_vela.tflite --timing-only --output-dir out").err, "no effect");
    succeed(
        "for command in run compile profile export; do npusim $command models/kws.json --ignore-ops "
        "CONV_2D,DEPTHWISE_CONV_2D --show-cpu-operations | grep -c 'CONV_2D .*: .*ignore' | grep -x 9 || exit; done");
}

Test(manners, the_manuals_lists_are_current) {
    succeed("for page in options.md passes.md operators.md; do npusim help $page > $page && "
            "diff \"$(readlink models)/../docs/use/$page\" $page >&2 || { echo 'run make docs' >&2; exit 1; }; done");
    assert_contains(succeed("cat options.md").out, "| `--input FILE\\|DIR` | run, ref,");
}
