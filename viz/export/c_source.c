#include "viz/export/c_source.h"

#include "common/formats/escape.h"
#include "common/formats/pte/method.h"

#include <inttypes.h>
#include <string.h>

enum { BYTES_PER_LINE = 16 };

static void write_banner(FILE *stream, const Export *export) {
    fprintf(stream, EXPORT_BANNER "%s for the %s from ", npusim_version(), export->subject->compiled->npu->name);
    escape_c_string(stream, basename(export->subject->path));
    fputs(". */\n", stream);
}

static void define_integer(FILE *stream, const Export *export, const char *name, int64_t value) {
    fprintf(stream, value < 0 ? "#define %s_%s (%" PRId64 ")\n" : "#define %s_%s %" PRId64 "\n", export->macro, name,
            value);
}

static void define_text(FILE *stream, const Export *export, const char *name, const char *text) {
    fprintf(stream, "#define %s_%s ", export->macro, name);
    escape_c_string(stream, text);
    putc('\n', stream);
}

static void write_placement(FILE *stream, const Export *export) {
    fprintf(stream,
            "/* Define this first to place the model otherwise. The NPU needs it aligned to 16 bytes. */\n"
            "#ifndef %s_ATTRIBUTES\n#define %s_ATTRIBUTES __attribute__((aligned(%d)",
            export->macro, export->macro, export->alignment);
    if (export->section) {
        fputs(", section(", stream);
        escape_c_string(stream, export->section);
        putc(')', stream);
    }
    fputs("))\n#endif\n\n", stream);
}

static void write_memory(FILE *stream, const Export *export) {
    const RuntimeArena *arena = &export->arena;
    fprintf(
        stream,
        "\n/* The tensor arena to give TensorFlow Lite Micro, aligned to 16 bytes. To the planned tensors it adds "
        "at most\n"
        " *   %8" PRId64 " bytes for tensors that it places itself,\n"
        " *   %8" PRId64 " for kernels' scratch memory, and\n"
        " *   %8" PRId64 " for its records.\n"
        " * Kernels other than CMSIS-NN's may need more. arena_used_bytes() gives the exact figure on the device. */\n",
        arena->unplanned, arena->scratch, arena->bookkeeping);
    define_integer(stream, export, "ARENA_BYTES", arena->total);
    define_integer(stream, export, "PLANNED_BYTES", arena->planned);
    fputs("/* The dedicated SRAM to give ethosu_init as its fast memory. */\n", stream);
    define_integer(stream, export, "CACHE_BYTES", export->subject->compiled->cache_bytes);
}

static Bytes external_data(const Export *export) {
    const PteMethod *method = export->subject->compiled->method;
    return method ? method->file->external : (Bytes){0};
}

static void write_program_needs(Arena *arena, FILE *stream, const Export *export) {
    const PteMethod *method = export->subject->compiled->method;
    PteMemory memory = pte_memory(method);
    if (external_data(export).data)
        define_integer(stream, export, "DATA_BYTES", (int64_t)external_data(export).size);
    define_text(stream, export, "METHOD", method->name);
    fputs("\n/* The buffers for ExecuTorch's HierarchicalAllocator. Its method allocator needs more, for its records. "
          "*/\n",
          stream);
    define_integer(stream, export, "PLANNED_BUFFER_COUNT", method->buffer_bytes.count - 1);
    fprintf(stream, "#define %s_PLANNED_BUFFER_BYTES {", export->macro);
    for (int i = 1; i < method->buffer_bytes.count; i++)
        fprintf(stream, "%s%" PRId64, i > 1 ? ", " : "", method->buffer_bytes.items[i]);
    fputs(method->buffer_bytes.count > 1 ? "}\n" : "0}\n", stream);
    define_integer(stream, export, "PLANNED_BYTES", memory.planned);
    fputs("/* The NPU's scratch region, from the temporary allocator; its state; and its fast scratch region. */\n",
          stream);
    define_integer(stream, export, "SCRATCH_BYTES", memory.scratch);
    define_integer(stream, export, "STATE_BYTES", memory.state);
    define_integer(stream, export, "CACHE_BYTES", export->subject->compiled->cache_bytes);
    const char *kernels = "";
    Map listed = {0};
    FOR_EACH (call, &method->instructions)
        if (call->kind == PTE_KERNEL && (*map_slot(arena, &listed, map_text_key(call->name)))++ < 0)
            kernels = arena_printf(arena, "%.4000s%s%s", kernels, *kernels ? "," : "", call->name);
    fputs("/* The CPU kernels to build in. */\n", stream);
    define_text(stream, export, "KERNELS", kernels);
}

static void write_resolver(FILE *stream, const Export *export) {
    fprintf(stream,
            "\n/* tflite::MicroMutableOpResolver<%s_OPERATOR_COUNT> resolver;\n"
            " * %s_ADD_OPERATORS(resolver); */\n",
            export->macro, export->macro);
    define_integer(stream, export, "OPERATOR_COUNT", export->operators.count);
    fprintf(stream, "#define %s_ADD_OPERATORS(resolver) \\\n    do { \\\n", export->macro);
    FOR_EACH (entry, &export->operators) {
        if (entry->method) {
            fprintf(stream, "        (resolver).%s(); \\\n", entry->method);
            continue;
        }
        fputs("        /* Register a kernel of your own for ", stream);
        escape_c_string(stream, entry->kind);
        fputs(". */ \\\n", stream);
    }
    fputs("    } while (0)\n", stream);
    int variables = runtime_resource_variables(export->subject->compiled->model);
    if (variables) {
        fputs("/* For MicroResourceVariables::Create. */\n", stream);
        define_integer(stream, export, "RESOURCE_VARIABLES", variables);
    }
}

static void write_tensor(Arena *arena, FILE *stream, const Export *export, const char *stem, const Tensor *tensor) {
    define_text(stream, export, arena_printf(arena, "%s_NAME", stem), tensor->name);
    define_text(stream, export, arena_printf(arena, "%s_TYPE", stem), type_name(tensor->type));
    fprintf(stream, "#define %s_%s_SHAPE {", export->macro, stem);
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        fprintf(stream, "%s%d", axis ? ", " : "", tensor->shape.dims[axis]);
    fputs(tensor->shape.rank ? "}\n" : "1}\n", stream);
    define_integer(stream, export, arena_printf(arena, "%s_BYTES", stem), tensor_bytes(tensor));
    if (tensor->quantisation.count == 1) {
        // Nine digits give the same float back.
        fprintf(stream, "#define %s_%s_SCALE %.8ef\n", export->macro, stem, tensor_scale(tensor));
        define_integer(stream, export, arena_printf(arena, "%s_ZERO_POINT", stem), tensor_zero_point(tensor));
    }
}

static void write_tensors(Arena *arena, FILE *stream, const Export *export, const char *kind, const IntList *tensors) {
    define_integer(stream, export, arena_printf(arena, "%s_COUNT", kind), tensors->count);
    for (int i = 0; i < tensors->count; i++)
        write_tensor(arena, stream, export, arena_printf(arena, "%s_%d", kind, i),
                     &export->subject->compiled->graph->tensors.items[tensors->items[i]]);
}

void export_write_header(Arena *arena, FILE *stream, const Export *export) {
    const Graph *graph = export->subject->compiled->graph;
    const char *symbol = export->symbol, *macro = export->macro;
    write_banner(stream, export);
    fprintf(stream, "#ifndef NPUSIM_%s_H\n#define NPUSIM_%s_H\n\n", macro, macro);
    write_placement(stream, export);
    define_text(stream, export, "NPU", export->subject->compiled->npu->name);
    define_integer(stream, export, "MODEL_BYTES", (int64_t)model_details(export->subject->model).file.size);
    if (export->subject->compiled->method) {
        write_program_needs(arena, stream, export);
    } else {
        write_memory(stream, export);
        write_resolver(stream, export);
    }
    fputs("\n/* real = SCALE * (stored - ZERO_POINT) */\n", stream);
    write_tensors(arena, stream, export, "INPUT", &graph->inputs);
    write_tensors(arena, stream, export, "OUTPUT", &graph->outputs);
    fputs("\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n", stream);
    fprintf(stream, "extern const unsigned char %s_model[%s_MODEL_BYTES];\n", symbol, macro);
    if (external_data(export).data)
        fprintf(stream, "extern const unsigned char %s_data[%s_DATA_BYTES]; /* the .ptd */\n", symbol, macro);
    if (export->has_test_vector) {
        fprintf(stream, "\n/* In %s_test.c: on these inputs, the first inference gives these outputs. */\n", symbol);
        for (int i = 0; i < graph->inputs.count; i++)
            fprintf(stream, "extern const unsigned char %s_test_input_%d[%s_INPUT_%d_BYTES];\n", symbol, i, macro, i);
        for (int i = 0; i < graph->outputs.count; i++)
            if (export->outputs.tensors.items[i].blocker)
                fprintf(stream, "/* Output %d has none: it depends on an operator that npusim cannot compute. */\n", i);
            else
                fprintf(stream, "extern const unsigned char %s_test_output_%d[%s_OUTPUT_%d_BYTES];\n", symbol, i, macro,
                        i);
    }
    fputs("\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n", stream);
}

// Models run to megabytes, so this avoids a printf for each byte.
void export_write_initialiser(FILE *stream, const uint8_t *data, size_t size) {
    static const char digits[] = "0123456789abcdef";
    fputs(" = {\n", stream);
    for (size_t at = 0; at < size;) {
        char line[4 + 6 * BYTES_PER_LINE] = "   ", *end = line + 3;
        for (int i = 0; i < BYTES_PER_LINE && at < size; i++, at++)
            end = mempcpy(end, (char[]){' ', '0', 'x', digits[data[at] >> 4], digits[data[at] & 15], ','}, 6);
        *end++ = '\n';
        fwrite(line, 1, (size_t)(end - line), stream);
    }
    fputs("};\n", stream);
}

void export_write_model(Arena *arena, FILE *stream, const Export *export) {
    (void)arena;
    Bytes file = model_details(export->subject->model).file;
    write_banner(stream, export);
    fprintf(stream, "#include \"%s.h\"\n\nconst unsigned char %s_model[%s_MODEL_BYTES] %s_ATTRIBUTES", export->symbol,
            export->symbol, export->macro, export->macro);
    export_write_initialiser(stream, file.data, file.size);
    if (!external_data(export).data)
        return;
    fprintf(stream, "\nconst unsigned char %s_data[%s_DATA_BYTES] %s_ATTRIBUTES", export->symbol, export->macro,
            export->macro);
    export_write_initialiser(stream, external_data(export).data, external_data(export).size);
}

static void write_series(FILE *stream, const char *stem, const Samples *samples) {
    for (int i = 0; i < samples->tensors.count; i++) {
        if (samples->tensors.items[i].blocker)
            continue;
        size_t bytes = (size_t)tensor_bytes(samples->tensors.items[i].tensor);
        fprintf(stream, "\nconst unsigned char %s_%d[%zu]", stem, i, bytes);
        export_write_initialiser(stream, sample_data(samples, 0, i), bytes);
    }
}

void export_write_test_vector(Arena *arena, FILE *stream, const Export *export) {
    write_banner(stream, export);
    fprintf(stream, "#include \"%s.h\"\n", export->symbol);
    write_series(stream, arena_printf(arena, "%s_test_input", export->symbol), &export->inputs);
    write_series(stream, arena_printf(arena, "%s_test_output", export->symbol), &export->outputs);
}
