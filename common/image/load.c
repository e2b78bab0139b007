#include "common/image/load.h"

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/formats/arrays/c_array.h"
#include "common/formats/arrays/npy.h"
#include "common/formats/pte/pte_file.h"
#include "common/formats/tflite/tflite.h"
#include "common/formats/tosa/tosa_file.h"
#include "common/generate/network.h"
#include "common/graph/npu_operator.h"
#include "common/image/container.h"
#include "common/image/open_shapes.h"
#include "common/image/payload.h"
#include "common/ref/tflite/tflite_reference.h"
#include "common/ref/tosa/tosa_reference.h"

#include <string.h>
#include <unistd.h>

#define CONVERT "; convert it to a quantised .tflite"
#define EXPORT "; export it for the Ethos-U with ExecuTorch, and give the .pte"

// What people pass in place of a model, known by bytes at a fixed place.
static const struct {
    const char *mark;
    int offset;
    const char *message;
} mistakes[] = {
    {LFS_POINTER, 0, "a Git LFS pointer, not the model itself; run `git lfs pull`"},
    {"FT01", 4, "an ExecuTorch program's external data; give the .pte, with this beside it"},
    {"\x89HDF", 0, "a Keras (HDF5) model" CONVERT},
    {"\x93NUMPY", 0, "a NumPy array, not a model; pass it with --input"},
    {"\x1F\x8B", 0, "compressed with gzip; unpack it first"},
    {"\177ELF", 0, "a program (ELF), not a model; use the .tflite or the C array that it was built from"},
    {"GGUF", 0, "a GGUF model" CONVERT},
};

// The names of archive members that tell other formats from an .npz.
static const struct {
    const char *member, *message;
} archives[] = {
    {"archive_format", "a program that torch.export saved" EXPORT},
    {"data.pkl", "a PyTorch checkpoint" EXPORT},
    {"model.weights.h5", "a Keras model" CONVERT},
    {".tflite", "a zip archive with a .tflite inside; unpack it first"},
};

static bool has_at(Bytes file, size_t offset, const char *mark) {
    return file.size >= offset + strlen(mark) && memcmp(file.data + offset, mark, strlen(mark)) == 0;
}

// An ONNX file starts with its small version number, then the producer's name or another of its first fields.
static bool is_onnx(Bytes file) {
    return file.size > 3 && file.data[0] == 0x08 && file.data[1] < 0x20 && file.data[2] &&
           strchr("\x12\x1A\x22\x28\x32\x3A\x42", file.data[2]);
}

static const char *mistake_in(Bytes file) {
    for (int i = 0; i < COUNT_OF(mistakes); i++)
        if (has_at(file, (size_t)mistakes[i].offset, mistakes[i].mark))
            return mistakes[i].message;
    for (int i = 0; is_npz(file) && !memmem(file.data, file.size, ".npy", 4) && i < COUNT_OF(archives); i++)
        if (memmem(file.data, file.size, archives[i].member, strlen(archives[i].member)))
            return archives[i].message;
    return is_onnx(file) ? "an ONNX model, which npusim does not read" CONVERT : NULL;
}

bool tflite_read(Arena *arena, Bytes file, Model *model, Error *error) {
    if (!tflite_parse(arena, file, model, error))
        return false;
    FOR_EACH (graph, &model->graphs)
        complete_open_shapes(arena, graph);
    return model_validate(model, error) ||
           (model->graphs.items && model->graphs.count && blame_open_input(model->graphs.items, error));
}

// The bytes must be a container's.
static bool load_binary(Arena *arena, LoadedFile *file, Error *error) {
    file->kind = container_holding(file->bytes)->kind;
    return file->kind != FILE_TFLITE || tflite_read(arena, file->bytes, &file->model, error);
}

static bool refuse_unknown(Error *error) {
    return FAIL(
        error,
        "this is not a .tflite model, a .pte program, a JSON network, a driver payload or C source that holds one");
}

static bool load_c_array(Arena *arena, const char *text, LoadedFile *file, Error *error) {
    CArrayList arrays;
    if (!c_arrays_read(arena, text, &arrays, error))
        return false;
    const CArray *model = NULL;
    FOR_EACH (array, &arrays) {
        if (!is_tflite(array->contents) && !is_payload(array->contents) && !is_pte_file(array->contents))
            continue;
        if (model)
            return FAIL(
                error,
                "it defines two models, '%.100s' on line %d and '%.100s' on line %d; keep one in a file of its own",
                model->name, model->line, array->name, array->line);
        model = array;
    }
    if (!model)
        return refuse_unknown(error);
    file->from_c_array = true;
    file->bytes = model->contents;
    if (model->fault ? FAIL(error, "%s", model->fault) : load_binary(arena, file, error))
        return true;
    return FAIL_IN(error, "array '%.100s'", model->name);
}

static bool load_text(Arena *arena, const char *text, LoadedFile *file, Error *error) {
    const char *start = text + strspn(text, " \t\r\n");
    if (!*start)
        return FAIL(error, "the file is empty");
    if (*start == '<')
        return FAIL(error, "this is a web page or other markup, not a model; download the raw file");
    if (strstr(start, "tosa.") && strstr(start, "func.func"))
        return FAIL(error, "this is TOSA (MLIR) source, which npusim does not read; serialise it as a .tosa file");
    // A network with a comment on top is still meant as JSON.
    if (*start != '{' && !strstr(start, "\"layers\""))
        return load_c_array(arena, text, file, error);
    file->kind = FILE_NETWORK;
    return network_read(arena, file->bytes, &file->model, error);
}

bool load_bytes(Arena *arena, Bytes contents, LoadedFile *file, Error *error) {
    *file = (LoadedFile){.bytes = contents};
    if (is_tosa_file(contents)) {
        file->kind = FILE_TOSA;
        return tosa_read(arena, contents, &file->model, error);
    }
    const char *mistake = is_tflite(contents) ? NULL : mistake_in(contents);
    if (mistake)
        return FAIL(error, "this is %s", mistake);
    if (container_holding(contents))
        return load_binary(arena, file, error);
    Arena scratch = {0};
    const char *text = text_decode(&scratch, contents);
    bool ok = text ? load_text(arena, text, file, error) : refuse_unknown(error);
    arena_free(&scratch);
    return ok;
}

const char *external_data_path(Arena *arena, const char *program) {
    int folder_length = (int)(basename(program) - program);
    return arena_printf(arena, "%.*s%s.ptd", folder_length, program, path_stem(arena, program));
}

static bool load_external_data(Arena *arena, const char *program, LoadedFile *file, Error *error) {
    const char *path = external_data_path(arena, program);
    return access(path, F_OK) != 0 || file_read(arena, path, &file->external_data, error);
}

bool load_file(Arena *arena, const char *path, LoadedFile *file, Error *error) {
    Bytes contents;
    return file_read(arena, path, &contents, error) &&
           (load_bytes(arena, contents, file, error) || FAIL_IN(error, "%s", path)) &&
           (file->kind != FILE_PTE || load_external_data(arena, path, file, error));
}

Reference *network_reference(Arena *arena, const Model *model, Error *error) {
    return model_entry(model)->is_tosa ? tosa_reference(arena, model, error)
                                       : tflite_reference(arena, model, NULL, error);
}

Bytes target_record_find(Arena *arena, const LoadedFile *file) {
    const Container *container = container_of(file->kind);
    return container->target_record ? container->target_record(arena, file) : (Bytes){0};
}
