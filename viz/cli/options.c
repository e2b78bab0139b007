#include "viz/cli/options.h"

#include <string.h>

#define AT(name) \
    { offsetof(Arguments, name), sizeof(((Arguments *)0)->name) }

enum {
    // These take a source model, and compile it for one target.
    COMPILING = FOR_RUN | FOR_COMPILE | FOR_VERIFY | FOR_PROFILE | FOR_INSPECT | FOR_DISASM | FOR_EXPORT | FOR_VIEW,
    FEEDING = FOR_RUN | FOR_REF | FOR_VERIFY | FOR_EXPORT | FOR_VIEW,
    REPORTING = (COMPILING & ~FOR_VIEW) | FOR_REF | FOR_SWEEP | FOR_BOOT | FOR_PASSES | FOR_FUZZ,
    EVERY_COMMAND = INT32_MAX,
};

#define MEMORY_MODES "Sram_Only Shared_Sram Dedicated_Sram Dedicated_Sram_384KB Dedicated_Sram_512KB"
#define SYSTEM_CONFIGS                                                                          \
    "Ethos_U55_Deep_Embedded Ethos_U55_High_End_Embedded Ethos_U65_Embedded Ethos_U65_Mid_End " \
    "Ethos_U65_High_End Ethos_U65_Client_Server"

// Rows name only the members that they need.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// The options that make one command what it is.
static const Option own_options[] = {
    {"compiled", "FILE", OPTION_TEXT, AT(compiled), FOR_VERIFY | FOR_VIEW,
     "Check this compiled file, npusim's or Vela's, instead of compiling the model", ROLE_INPUT},
    {"each-pass", NULL, OPTION_FLAG, AT(each_pass), FOR_VERIFY, "Check after every pass, and without each in turn"},
    {"count", "N", OPTION_INTEGER, AT(verify_count), FOR_VERIFY,
     "How many random inputs to try without --input, besides four extreme ones", .fallback = "8", .most = 100000},
    {"tolerance", "N", OPTION_INTEGER, AT(tolerance), FOR_VERIFY, "Accept errors of up to so many steps",
     .most = INT32_MAX},
    {"no-proof", NULL, OPTION_FLAG, AT(no_proof), FOR_VERIFY,
     "Only compare the outputs on those inputs, which is quicker"},
    {"output-dir", "DIR", OPTION_TEXT, AT(output_dir), FOR_VERIFY, "Write the inputs that show a difference there",
     ROLE_FOLDER},
    {"count", "N", OPTION_INTEGER, AT(fuzz.count), FOR_FUZZ, "How many networks to try", .fallback = "1000", .least = 1,
     .most = INT64_MAX},
    {"max-failures", "N", OPTION_INTEGER, AT(fuzz.max_failures), FOR_FUZZ, "Stop after so many failures",
     .fallback = "5", .least = 1},
    {"accelerator-config", "NPU|FILE", OPTION_TEXT, AT(fuzz.npu), FOR_FUZZ, "Try only this NPU, which may be your own",
     ROLE_INPUT},
    {"tosa", NULL, OPTION_FLAG, AT(fuzz.tosa), FOR_FUZZ, "Make up TOSA graphs in place of TFLite networks"},
    {"no-shrink", NULL, OPTION_FLAG, AT(fuzz.no_shrink), FOR_FUZZ, "Save failing networks as they are"},
    {"compiled", "FILE", OPTION_TEXT, AT(compiled), FOR_PROFILE,
     "Profile this compiled file, such as Vela's, with the operand as its source network", ROLE_INPUT},
    {"each-pass", NULL, OPTION_FLAG, AT(each_pass), FOR_PROFILE, "Tabulate what each pass saves on this model"},

    {"operations", NULL, OPTION_FLAG, AT(operations_only), FOR_DISASM, "List operations, and not their commands"},
    {"source", NULL, OPTION_FLAG, AT(assembly.prints_source), FOR_DISASM,
     "Print each operation with all its registers, for 'npusim asm'"},
    {"into", "FILE", OPTION_TEXT, AT(assembly.into), FOR_ASM, "The compiled file whose streams to replace, in a copy",
     .role = ROLE_INPUT},
    {"signature", "KEY", OPTION_TEXT, AT(signature), FOR_ASM,
     "The method of an ExecuTorch program that the text is for"},
    {"status", "WORD", OPTION_TEXT, AT(status), FOR_DISASM, "Explain this value of a device's STATUS register"},
    {"qread", "BYTES", OPTION_TEXT, AT(qread), FOR_DISASM, "Show where a device with this QREAD had got to"},

    {"timing-only", NULL, OPTION_FLAG, AT(timing_only), FOR_RUN, "Count cycles, and compute no values"},
    {"no-timing", NULL, OPTION_FLAG, AT(no_timing), FOR_RUN, "Compute values, and count no cycles"},
    {"repeat", "N", OPTION_INTEGER, AT(repeat), FOR_RUN | FOR_REF, "Do the whole inference N times, for benchmarks",
     .fallback = "1", .least = 1},

    {"signature", "KEY", OPTION_TEXT, AT(signature), COMPILING | FOR_REF,
     "The signature to run or describe, in place of the first subgraph. All of them are always compiled"},
    {"kernels", "KIND", OPTION_TEXT, AT(options.kernels), FOR_RUN,
     "The host's vector code, for benchmarks: avx512, avx2, dotprod, neon, portable or plain. All give the same bytes",
     .choices = "best avx512 avx2 dotprod neon portable plain", .fallback = "best"},

    {"output-format", "FORMAT", OPTION_TEXT, AT(vela.output_format), FOR_COMPILE,
     "tflite, or raw for an .npz that other runtimes load", .choices = "tflite raw", .fallback = "tflite"},
    {"dump-after", "PASS", OPTION_WORDS, AT(dump_after), FOR_COMPILE,
     "Write the program after this pass, or after 'all', as <stem>_<pass>.txt and as Graphviz"},
    {"save-schedule", "FILE.json", OPTION_TEXT, AT(save_schedule), FOR_COMPILE,
     "Write every cascade, address, block and fetch that was chosen", ROLE_OUTPUT},
    {"schedule", "FILE.json", OPTION_TEXT, AT(schedule), FOR_COMPILE,
     "Take those from such a file, which is checked, and do not search", ROLE_INPUT},

    {"symbol", "NAME", OPTION_TEXT, AT(symbol), FOR_EXPORT,
     "The prefix of the files' and the C names; by default, FILE's stem"},
    {"section", "NAME", OPTION_TEXT, AT(section), FOR_EXPORT, "The linker section for the model's array"},
    {"alignment", "BYTES", OPTION_INTEGER, AT(alignment), FOR_EXPORT, "The array's alignment", .fallback = "16",
     .least = 16, .most = 1 << 20},

    {"difference", NULL, OPTION_FLAG, AT(difference), FOR_VIEW,
     "Open at the operator that the proof finds to differ, with an input in place that shows it"},
    {"script", "FILE", OPTION_TEXT, AT(script), FOR_VIEW, "Drive the window with the commands in FILE", ROLE_INPUT},
    {"screenshot", "FILE.png", OPTION_TEXT, AT(screenshot), FOR_VIEW, "Save the window and exit", ROLE_OUTPUT},
};

static const Option sweep_options[] = {
    {"accelerator-config", "NPU|FILE,...", OPTION_WORDS, AT(sweep.npus), FOR_SWEEP,
     "The NPUs to try; by default all the real ones, or a chip's own", ROLE_INPUT},
    {"npu-field", "KEY=N,...", OPTION_LIST, AT(sweep.npu_fields), FOR_SWEEP,
     "Values to try for a key of those NPUs' files, such as banks=24,48; repeatable. The figures are uncalibrated"},
    {"system-config", "NAME,...", OPTION_WORDS, AT(sweep.system_configs), FOR_SWEEP, "The system configs to try",
     .suggestions = SYSTEM_CONFIGS},
    {"memory-mode", "NAME,...", OPTION_WORDS, AT(sweep.memory_modes), FOR_SWEEP, "The memory modes to try",
     .suggestions = MEMORY_MODES},
    {"platform", "NAME|FILE,...", OPTION_WORDS, AT(sweep.platforms), FOR_SWEEP,
     "The chips or memory timings to try; 'boards' stands for every built-in chip", ROLE_INPUT},
    {"optimise", "GOAL,...", OPTION_WORDS, AT(sweep.goals), FOR_SWEEP, "Performance (the default), Size or both",
     .suggestions = "Performance Size Performance,Size"},
    {"arena-cache-size", "BYTES,...", OPTION_WORDS, AT(sweep.budgets), FOR_SWEEP,
     "The SRAM budgets to try; by default --max-sram, or else the memory mode's"},
    {"max-latency", "TIME", OPTION_TEXT, AT(sweep.max_latency), FOR_SWEEP,
     "Name the smallest NPU that takes no longer, such as 10ms"},
    {"fps", "N", OPTION_TEXT, AT(sweep.fps), FOR_SWEEP, "The same for at least N inferences a second"},
    {"max-sram", "BYTES", OPTION_TEXT, AT(sweep.max_sram), FOR_SWEEP,
     "Name the smallest NPU that needs no more, such as 256K"},
    {"plot", "FILE.svg", OPTION_TEXT, AT(sweep.plot), FOR_SWEEP, "Plot time against SRAM", ROLE_OUTPUT},
    {"output-dir", "DIR", OPTION_TEXT, AT(output_dir), FOR_SWEEP, "Where each point's result is kept", ROLE_FOLDER,
     .fallback = "output/sweep"},
    {"print-jobs", NULL, OPTION_FLAG, AT(sweep.print_jobs), FOR_SWEEP,
     "Print one independent command for each point, and run none"},
    {"job", "N", OPTION_INTEGER, AT(sweep.job), FOR_SWEEP, "Run only point N, from 0, and report nothing"},
    {"merge", NULL, OPTION_FLAG, AT(sweep.merge), FOR_SWEEP, "Report on the results of the jobs, and run none"},
};

static const Option board_options[] = {
    {"accelerator-config", "NPU", OPTION_TEXT, AT(options.accelerator_config), FOR_BOOT,
     "The board's NPU; by default ethos-u55-128, or a chip's own", ROLE_INPUT},
    {"platform", "NAME|FILE", OPTION_TEXT, AT(options.platform), FOR_BOOT,
     "The memory timing, in place of what the firmware writes to the NPU's and the timing adapters' registers",
     ROLE_INPUT},
    {"load", "FILE@ADDRESS", OPTION_LIST, AT(boot.loads), FOR_BOOT,
     "Put a file in memory before the start; repeatable"},
    {"dump", "FILE@ADDRESS,BYTES", OPTION_LIST, AT(boot.dumps), FOR_BOOT, "Save memory at the end; repeatable"},
    {"command-line", "TEXT", OPTION_TEXT, AT(boot.command_line), FOR_BOOT,
     "What semihosting gives as the command line, starting with a program's name"},
    {"uart-input", "FILE", OPTION_TEXT, AT(boot.uart_input), FOR_BOOT, "What the UART receives; - is standard input",
     ROLE_INPUT},
    {"until", "TEXT", OPTION_TEXT, AT(boot.until), FOR_BOOT, "End once the firmware has printed this"},
    {"time-limit", "TIME", OPTION_TEXT, AT(boot.time_limit), FOR_BOOT,
     "Fail if the run takes the host longer, such as 30s"},
    {"gdb", "SOCKET", OPTION_TEXT, AT(boot.gdb), FOR_BOOT, "Wait for GDB on a new Unix socket at this path"},
    {"measure", "FUNCTION", OPTION_WORDS, AT(boot.functions), FOR_BOOT,
     "Count the instructions and NPU cycles in each call; by default, of TFLite Micro's or ExecuTorch's inference"},
    {"profile", NULL, OPTION_FLAG, AT(boot.profile), FOR_BOOT, "Tabulate the operators of each model that ran"},
    {"stream", "N", OPTION_INTEGER, AT(boot.stream), FOR_BOOT,
     "The stream, from 0, whose inference --trace and --html show; by default the longest"},
    {"output-dir", "DIR", OPTION_TEXT, AT(output_dir), FOR_BOOT,
     "Save each different stream there with its memory and timing, for 'npusim view'", ROLE_FOLDER},
};

static const Option input_options[] = {
    {"input", "FILE|DIR", OPTION_LIST, AT(inputs), FEEDING,
     "Once for each model input, in order: .npy, .npz, PNG, JPEG, WAV, raw bytes, or a folder of samples. Without it, "
     "inputs are seeded random data",
     ROLE_INPUT},
    {"seed", "N", OPTION_INTEGER, AT(seed), FEEDING | FOR_FUZZ, "The seed of random data", .fallback = "1",
     .most = INT64_MAX},
    {"region", "N=FILE", OPTION_LIST, AT(regions), FOR_RUN | FOR_INSPECT | FOR_PROFILE | FOR_VIEW,
     "For a bare driver payload: what region N holds at the start"},
};

static const Option data_options[] = {
    {"normalise", "HOW", OPTION_TEXT, AT(data.media.normalise), FEEDING,
     "The real values of a picture or a sound: a range such as -1..1, MEAN/DEVIATION, or 'stored' to fill the input's "
     "integers",
     .suggestions = "0..1 -1..1 0..255 stored"},
    {"resize", "HOW", OPTION_TEXT, AT(data.media.resize), FEEDING,
     "For a file of another size: stretch, crop or pad a picture; crop, pad or split a sound",
     .choices = "stretch crop pad split"},
    {"interpolation", "KIND", OPTION_TEXT, AT(data.media.interpolation), FEEDING,
     "bilinear as in TensorFlow and OpenCV, antialiased as in Pillow and torchvision, or nearest",
     .choices = "bilinear antialiased nearest", .fallback = "bilinear"},
    {"channels", "ORDER", OPTION_TEXT, AT(data.media.channels), FEEDING, "The order of colours: rgb or bgr",
     .choices = "rgb bgr", .fallback = "rgb"},
    {"sample-rate", "HZ", OPTION_INTEGER, AT(data.media.sample_rate), FEEDING,
     "The rate that the model expects. A sound at another is refused", .least = 1},
    {"labels", "FILE|folders", OPTION_TEXT, AT(data.labels), FOR_RUN | FOR_REF,
     "Report top-1 and top-5 accuracy against a list, a .npy, or the folders that the samples lie in", ROLE_INPUT},
    {"classes", "FILE", OPTION_TEXT, AT(data.classes), FOR_RUN | FOR_REF,
     "The classes' names, one to a line, in the order of the scores", ROLE_INPUT},
    {"scores", "OUTPUT", OPTION_TEXT, AT(data.scores), FOR_RUN | FOR_REF,
     "The name or number of the output that classifies, if there are several"},
    {"confusion", "FILE.svg", OPTION_TEXT, AT(data.confusion), FOR_RUN | FOR_REF, "Plot the confusion matrix",
     ROLE_OUTPUT},
    {"keep-state", NULL, OPTION_FLAG, AT(data.keep_state), FOR_RUN | FOR_REF,
     "Run the samples in order, and let the model's variables carry on from each to the next"},
    {"feed-back", "OUTPUT=INPUT", OPTION_LIST, AT(data.feedback), FOR_RUN | FOR_REF,
     "Give each sample's output to the next one's input, by names or numbers; repeatable. It implies --keep-state"},
    {"save-tensor", "NAME", OPTION_LIST, AT(data.saved_tensors), FOR_RUN | FOR_REF,
     "Write this tensor of the source, or 'all', to tensors.npz in --output-dir; repeatable"},
};

static const Option output_options[] = {
    {"output-dir", "DIR", OPTION_TEXT, AT(output_dir), FOR_RUN | FOR_REF,
     "Write output_0.npy and so on there, or a payload's region_N.bin", ROLE_FOLDER},
    {"output-dir", "DIR", OPTION_TEXT, AT(output_dir), FOR_ASM | FOR_COMPILE | FOR_EXPORT | FOR_SELFTEST | FOR_FUZZ,
     "Where to write the files", ROLE_FOLDER, .fallback = "output"},
    {"dequantise", NULL, OPTION_FLAG, AT(dequantise), FOR_RUN | FOR_REF, "Write quantised outputs as float32"},
    {"show-cpu-operations", NULL, OPTION_FLAG, AT(show_cpu_operations),
     FOR_RUN | FOR_COMPILE | FOR_PROFILE | FOR_EXPORT, "List every operator that is left on the CPU, with the reason"},
    {"json", "FILE", OPTION_TEXT, AT(json), REPORTING, "Write the full report; - is standard output", ROLE_OUTPUT},
    {"csv", "FILE", OPTION_TEXT, AT(csv), FOR_PROFILE | FOR_SWEEP, "Write the table as CSV", ROLE_OUTPUT},
    {"html", "FILE", OPTION_TEXT, AT(html), FOR_PROFILE | FOR_BOOT, "Write one self-contained page", ROLE_OUTPUT},
    {"trace", "FILE", OPTION_TEXT, AT(trace), FOR_PROFILE | FOR_BOOT, "Write a trace for Perfetto or Chrome",
     ROLE_OUTPUT},
};

static const Option target_options[] = {
    {"accelerator-config", "NPU|FILE", OPTION_TEXT, AT(options.accelerator_config), COMPILING | FOR_SELFTEST,
     "A real NPU such as ethos-u55-256 (the default), or a .json file that describes your own. A compiled file or a "
     "chip's platform names its own",
     ROLE_INPUT},
    {"config", "FILE.ini", OPTION_LIST, AT(configs), COMPILING | FOR_SELFTEST | FOR_SWEEP,
     "A Vela configuration file; repeatable. Arm/vela.ini is built in", ROLE_INPUT},
    {"system-config", "NAME", OPTION_TEXT, AT(options.system_config), COMPILING | FOR_SELFTEST,
     "The configuration's System_Config section: the clock and the memories", .suggestions = SYSTEM_CONFIGS},
    {"memory-mode", "NAME", OPTION_TEXT, AT(options.memory_mode), COMPILING | FOR_SELFTEST,
     "The configuration's Memory_Mode section: what lies in which memory", .suggestions = MEMORY_MODES},
    {"arena-cache-size", "BYTES", OPTION_SIZE, AT(options.arena_cache_size), COMPILING,
     "The SRAM budget, such as 131072 or 128K. A model that cannot fit is an error"},
    {"platform", "NAME|FILE", OPTION_TEXT, AT(options.platform), COMPILING | FOR_SELFTEST,
     "The memory timing to simulate; 'list' shows the names. By default it is what a compiled file records, or follows "
     "from the system config",
     ROLE_INPUT},
};

static const Option compiler_options[] = {
    {"optimise", "GOAL", OPTION_TEXT, AT(optimise), COMPILING,
     "Performance for the fewest cycles within the budget, or Size for the least SRAM", .choices = "Performance Size",
     .fallback = "Performance"},
    {"effort", "N", OPTION_INTEGER, AT(options.effort), COMPILING | FOR_SWEEP,
     "0 to 3: each step tries more schedules and takes longer", .fallback = "0", .most = 3},
    {"disable", "PASS", OPTION_WORDS, AT(disabled_passes), COMPILING | FOR_SWEEP,
     "Switch a pass off; repeatable. 'npusim passes' lists them"},
    {"ignore-ops", "OP[,OP...]", OPTION_WORDS, AT(ignored_operators), COMPILING | FOR_SWEEP,
     "Leave these kinds of operator on the CPU"},
    {"cop-format", "FORMAT", OPTION_TEXT, AT(cop_format), COMPILING, "The driver payload's format: COP1 or COP2",
     .choices = "COP1 COP2"},
    {"separate-io-regions", NULL, OPTION_FLAG, AT(options.separate_io_regions), COMPILING,
     "Give inputs and outputs regions of their own; implies COP2"},
    {"cpu-tensor-alignment", "BYTES", OPTION_INTEGER, AT(options.cpu_tensor_alignment), COMPILING,
     "The alignment of tensors that the CPU touches: a power of two", .fallback = "16", .least = 16, .most = 1 << 20},
    {"no-source-map", NULL, OPTION_FLAG, AT(options.no_source_map), COMPILING,
     "Leave out the metadata that ties commands to source operators"},
};

#define VELA_FLAG(name, member, help) \
    { name, NULL, OPTION_FLAG, AT(member), FOR_COMPILE, help }

static const Option vela_options[] = {
    VELA_FLAG("supported-ops-report", supported_ops_report, "Write SUPPORTED_OPS.md in the current folder"),
    VELA_FLAG("api-version", api_version, "Show the API version of the Vela whose command line this is"),
    VELA_FLAG("list-config-files", list_config_files, "List the built-in configuration files"),
    {"list-configs", "FILE.ini", OPTION_TEXT, AT(list_configs), FOR_COMPILE, "List a configuration file's sections",
     ROLE_INPUT},
    VELA_FLAG("separate-persistent-region", vela.separate_persistent_region,
              "Keep variables in region 5, as ExecuTorch needs; for raw output"),
    VELA_FLAG("verbose-all", vela.verbose_all, "All of the --verbose options"),
    VELA_FLAG("verbose-config", vela.verbose_config, "Show the system config and the memory mode in force"),
    VELA_FLAG("verbose-graph", vela.verbose_graph, "Show the program after the last pass"),
    VELA_FLAG("verbose-operators", vela.verbose_graph, "The same as --verbose-graph"),
    VELA_FLAG("verbose-allocation", vela.verbose_tensors, "Show what 'npusim inspect' does"),
    VELA_FLAG("verbose-quantization", vela.verbose_tensors, "The same as --verbose-allocation"),
    VELA_FLAG("show-subgraph-io-summary", vela.verbose_tensors, "The same as --verbose-allocation"),
    VELA_FLAG("verbose-schedule", vela.verbose_schedule, "Show the cascades, layouts, blocks and staged weights"),
    VELA_FLAG("verbose-high-level-command-stream", vela.verbose_commands, "Show what 'npusim disasm' does"),
    VELA_FLAG("verbose-register-command-stream", vela.verbose_commands, "Show what 'npusim disasm' does"),
    VELA_FLAG("verbose-tensor-format", vela.verbose_schedule, "The same as --verbose-schedule"),
    VELA_FLAG("verbose-weights", vela.verbose_weights, "Show the weights' size before and after encoding"),
    VELA_FLAG("verbose-performance", vela.verbose_performance,
              "Show what 'npusim profile' does, and write Vela's <stem>_per-layer.csv"),
    VELA_FLAG("disable-cascading", vela.disable_cascading, "The same as --disable cascade"),
    VELA_FLAG("disable-chaining", vela.disable_chaining, "The same as --disable chain"),
    VELA_FLAG("disable-fwd", vela.disable_fwd, "The same as --disable fast-weights"),
    VELA_FLAG("disable-buffering", vela.disable_buffering, "The same as --disable prefetch-weights"),
    VELA_FLAG("disable-ifm-reuse", vela.disable_ifm_reuse, "The same as --disable reuse-inputs"),
};

#define VELA_IGNORED(name, value, why) \
    { name, value, OPTION_IGNORED, {0}, FOR_COMPILE, why }

static const Option ignored_options[] = {
    VELA_IGNORED("verbose-cycle-estimate", NULL, "the summary always has the simulated cycles"),
    VELA_IGNORED("verbose-packing", NULL, "--dump-after shows what each pass does"),
    VELA_IGNORED("verbose-tensor-purpose", NULL, "--verbose-graph lists the buffers"),
    VELA_IGNORED("verbose-progress", NULL, "npusim reports no stages"),
    VELA_IGNORED("timing", NULL, "npusim does not time its stages"),
    VELA_IGNORED("enable-debug-db", NULL, "the compiled file has a source map, which 'npusim profile' reads"),
    VELA_IGNORED("debug-force-legacy-core", NULL, "npusim has one compiler"),
    VELA_IGNORED("debug-force-regor", NULL, "npusim has one compiler"),
    VELA_IGNORED("tensor-allocator", "NAME", "npusim has one allocator"),
    VELA_IGNORED("hillclimb-max-iterations", "N", "npusim has one allocator"),
    VELA_IGNORED("recursion-limit", "N", "it is a setting of Python's"),
    VELA_IGNORED("max-block-dependency", "N", "each operation gets the largest that is safe"),
    VELA_IGNORED("force-symmetric-int-weights", NULL, "npusim never changes what a network computes"),
    VELA_IGNORED("experimental-softmax-int16-neg-exp-range", "RANGE", "npusim never changes what a network computes"),
};

static const Option general_options[] = {
    {"threads", "N", OPTION_INTEGER, AT(options.threads), COMPILING | FOR_REF | FOR_SWEEP | FOR_FUZZ,
     "Use at most N threads; by default, one for each core. Results do not depend on it"},
    {"help", NULL, OPTION_FLAG, AT(help), EVERY_COMMAND, "Show this help"},
    {"version", NULL, OPTION_FLAG, AT(version), EVERY_COMMAND, "Show npusim's version"},
};

#define SECTION(title, options) \
    { title, options, COUNT_OF(options) }

const OptionSection option_sections[] = {
    SECTION("Options", own_options),
    SECTION("Sweep", sweep_options),
    SECTION("Board", board_options),
    SECTION("Inputs", input_options),
    SECTION("Data sets", data_options),
    SECTION("Outputs", output_options),
    SECTION("Target", target_options),
    SECTION("Compiler", compiler_options),
    SECTION("Vela's switches", vela_options),
    SECTION("Vela's options that are accepted with a note, and have no effect", ignored_options),
    SECTION("General", general_options),
};
const int option_section_count = COUNT_OF(option_sections);

OptionList options_of(Arena *arena, const Command *command) {
    OptionList list = {0};
    for (const OptionSection *section = option_sections; section < option_sections + option_section_count; section++)
        for (const Option *option = section->options; option < section->options + section->count; option++)
            if (option->commands & command->bit)
                PUSH(arena, &list, option);
    return list;
}

StringList split_words(Arena *arena, const char *text, const char *separators) {
    StringList words = {0};
    char *rest = arena_printf(arena, "%s", text ? text : "");
    for (char *word; (word = strtok_r(rest, separators, &rest));)
        PUSH(arena, &words, word);
    return words;
}
