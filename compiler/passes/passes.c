#include "compiler/passes/passes.h"

#include "compiler/import/tflite/import.h"
#include "compiler/ir/rewriting.h"
#include "compiler/passes/optimisations.h"

// clang-format off
const Pass program_passes[] = {
    {"fold-constants", PASS_OPTIMISATION, NULL, "Computes the operators whose inputs are known when compiling"},
    {"lower-convolution", PASS_LOWERING, NULL, "Convolutions of any size, stride, dilation, grouping or direction"},
    {"lower-matmul", PASS_LOWERING, NULL, "FULLY_CONNECTED and BATCH_MATMUL, with constant or computed weights"},
    {"lower-pool", PASS_LOWERING, NULL, "Maximum and average pools, the averages without hardware padding"},
    {"lower-pad", PASS_LOWERING, NULL, "PAD, PADV2 and MIRROR_PAD of any size, on any axis"},
    {"lower-reduce", PASS_LOWERING, NULL, "MEAN, SUM, REDUCE_MAX, REDUCE_MIN, ARG_MAX and ARG_MIN as pools"},
    {"lower-resize", PASS_LOWERING, NULL, "Nearest-neighbour and bilinear resizes at any ratio"},
    {"fold-pad", PASS_OPTIMISATION, NULL, "Turns a PAD before a convolution or a pool into hardware padding"},
    {"fold-dilation", PASS_OPTIMISATION, NULL, "Makes one dilated convolution of one between space-to-batch and back"},
    {"lower-reshape", PASS_LOWERING, NULL, "RESHAPE, SQUEEZE and EXPAND_DIMS as identity copies"},
    {"lower-transpose", PASS_LOWERING, NULL, "TRANSPOSE of any rank as 1x1 pools that write through swapped strides"},
    {"lower-join", PASS_LOWERING, NULL, "CONCATENATION and PACK as copies into boxes of the output"},
    {"lower-slice", PASS_LOWERING, NULL, "Slices, splits, UNPACK and REVERSE_V2 as strided copies"},
    {"lower-tile", PASS_LOWERING, NULL, "TILE and BROADCAST_TO as copies that read with a stride of 0"},
    {"lower-blocks", PASS_LOWERING, NULL, "The moves between space and depth or batch as strided copies"},
    {"lower-gather", PASS_LOWERING, NULL, "GATHER and GATHER_ND as a copy for each evenly spaced run of indices"},
    {"lower-arithmetic", PASS_LOWERING, NULL, "Elementwise arithmetic with broadcasting, quantised or in int32"},
    {"lower-conversion", PASS_LOWERING, NULL, "QUANTIZE and CAST between integer types"},
    {"lower-activation", PASS_LOWERING, NULL, "Functions of one tensor, most of them as look-up tables"},
    {"tabulate-floats", PASS_LOWERING, NULL, "Float functions between an 8-bit DEQUANTIZE and QUANTIZE as tables"},
    {"lower-prelu", PASS_LOWERING, NULL, "PRELU in two to four passes, as its slopes allow"},
    {"lower-softmax", PASS_LOWERING, NULL, "SOFTMAX and LOG_SOFTMAX in TFLite's fixed-point arithmetic"},
    {"lower-l2", PASS_LOWERING, NULL, "L2_NORMALIZATION in TFLite's fixed-point arithmetic"},
    {"lower-lstm", PASS_LOWERING, NULL, "An LSTM step by step, in TFLite Micro's arithmetic"},
    {"batch-lstm-steps", PASS_OPTIMISATION, NULL, "Projects an LSTM's input for as many steps at once as memory allows"},
    {"shorten-softmax", PASS_OPTIMISATION, NULL, "Looks a SOFTMAX of two classes up by their difference"},
    {"compose-moves", PASS_OPTIMISATION, NULL, "Makes one copy of a chain of transposes, reshapes and slices"},
    {"merge-functions", PASS_OPTIMISATION, NULL, "Makes one table of any arithmetic on a single 8-bit tensor"},
    {"weigh-channels", PASS_OPTIMISATION, NULL, "Multiplies by a constant for each channel in a depthwise convolution"},
    {"simplify-add", PASS_OPTIMISATION, NULL, "Gives ADD and SUB the faster 16-bit operand scales where they are exact"},

    {"remove-dead-parts", PASS_OPTIMISATION, remove_dead_parts, "Drops the parts whose results nothing reads"},
    {"remove-identity", PASS_OPTIMISATION, remove_identity, "Lets the two sides of an identity copy share one buffer"},
    {"shuffle-channels", PASS_OPTIMISATION, shuffle_channels, "Moves channel shuffles into the weights around them"},
    {"read-in-place", PASS_TRIAL, read_in_place, "Lets parts read a slice or a transposition from its source"},
    {"write-in-place", PASS_TRIAL, write_in_place, "Lets parts write straight into a concatenation or a padding"},
    {"fuse-activations", PASS_OPTIMISATION, fuse_activations, "Moves a table or a clamp into the part that feeds it"},
    {"simplify-tables", PASS_OPTIMISATION, simplify_tables, "Replaces a table that is a straight line with a scale"},
    {"split-convolutions", PASS_OPTIMISATION, split_convolutions, "Computes each slice of a split output on its own"},
    {"fold-constant-channels", PASS_OPTIMISATION, fold_constant_channels, "Moves channels that never vary into biases"},
    {"drop-dead-channels", PASS_OPTIMISATION, drop_dead_channels, "Leaves out the channels that no output depends on"},
    {"order-channels", PASS_OPTIMISATION, order_channels, "Puts channels with weights of like size together, to compress"},
    {"trim-taps", PASS_OPTIMISATION, trim_taps, "Drops the outer rows and columns of a filter that are all zero"},
    {"fold-stride", PASS_TRIAL, fold_strides, "Folds width into channels, for large strides and thin layers"},
    {"pack-pixels", PASS_TRIAL, pack_pixels, "Computes neighbouring pixels of a thin output as channels"},
    {"swap-axes", PASS_TRIAL, swap_axes, "Exchanges height and width where that fills the MAC array better"},
    {"share-filters", PASS_OPTIMISATION, share_filters, "Stores equal filters and scale records once"},
    {"reorder", PASS_TRIAL, reorder_parts, "Orders the parts for a low memory peak and few switches to the CPU"},

    // The scheduler's choices
    {"brick-layout", PASS_OPTIMISATION, NULL, "Keeps feature maps in bricks of 16 channels where that is faster"},
    {"cascade", PASS_OPTIMISATION, NULL, "Runs parts together, stripe by stripe, through rolling buffers"},
    {"reuse-inputs", PASS_OPTIMISATION, NULL, "Lets an output take over its input's space, at once or by stripes"},
    {"tune-blocks", PASS_OPTIMISATION, NULL, "Decides among the best blocks and traversals by simulating them"},
    {"prefetch-weights", PASS_OPTIMISATION, NULL, "Loads weights into free SRAM, any number of operations ahead"},
    {"try-variants", PASS_OPTIMISATION, NULL, "Also drafts the network without each pass that may cost more than it saves"},
};
// clang-format on

const int program_pass_count = COUNT_OF(program_passes);
_Static_assert(COUNT_OF(program_passes) <= MAX_PASSES, "raise MAX_PASSES");

static void drop_unused_buffers(Builder *builder) {
    Program *program = builder->program;
    const BufferUses *uses = find_uses(builder->scratch, program);
    int *renumbered = NEW_ARRAY(builder->scratch, int, program->buffers.count), kept = 0;
    for (int i = 0; i < program->buffers.count; i++) {
        bool used = is_pinned(&uses[i]) || uses[i].readers.count || uses[i].writers.count;
        renumbered[i] = used ? kept : NO_BUFFER;
        if (used)
            program->buffers.items[kept++] = program->buffers.items[i];
        FOR_EACH (use, &uses[i].readers)
            use_view(program, *use)->buffer = renumbered[i];
        FOR_EACH (use, &uses[i].writers)
            use_view(program, *use)->buffer = renumbered[i];
    }
    program->buffers.count = kept;
    FOR_EACH (buffer, &program->tensor_buffers)
        *buffer = *buffer == NO_BUFFER ? NO_BUFFER : renumbered[*buffer];
}

static bool run_pass(Builder *builder, const char *name, void (*run)(Builder *), Error *error) {
    if (run)
        run(builder);
    drop_unused_buffers(builder);
    arena_free(builder->scratch);
    if (!program_validate(builder->program, error))
        return FAIL_IN(error, "a fault in the compiler (try --disable on the pass), after %s", name);
    return true;
}

bool program_build(Arena *arena, const Graph *graph, const CompileOptions *options, Program *program, Error *error) {
    Arena scratch = {0};
    *program = (Program){0};
    Builder builder = {.arena = arena, .scratch = &scratch, .options = options, .program = program};
    import_tflite(&builder, graph);
    if (!run_pass(&builder, "lowering", NULL, error))
        return false;
    for (const Pass *pass = program_passes; pass < program_passes + program_pass_count; pass++) {
        if (!pass_enabled(options, pass->name))
            continue;
        if (pass->run && !run_pass(&builder, pass->name, pass->run, error))
            return false;
        if (options->after_pass)
            options->after_pass(options->context, pass->name, program);
    }
    return true;
}
