#include "common/formats/tflite/tflite.h"
#include "common/image/load.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>

static Arena arena;
static Error error;
static LoadedFile loaded;

static void free_arena(void) {
    arena_free(&arena);
}

TestSuite(load, .fini = free_arena);

#define NETWORK "{\r\n\"inputs\": [{\"shape\": [4]}],\r\n\"layers\": [{\"op\": \"RELU\"}]}\r\n"

Test(load, reads_json_in_any_unicode_form) {
    cr_assert(load_bytes(&arena, test_bytes("\xEF\xBB\xBF" NETWORK), &loaded, &error), "%s", error.message);
    for (size_t big_endian = 0; big_endian < 2; big_endian++) {
        uint8_t wide[2 * sizeof NETWORK] = {0xFF - big_endian, 0xFE + big_endian};
        for (size_t i = 0; i < strlen(NETWORK); i++)
            wide[2 + 2 * i + big_endian] = NETWORK[i];
        cr_assert(load_bytes(&arena, (Bytes){wide, sizeof wide}, &loaded, &error), "%s", error.message);
        cr_assert_eq(loaded.kind, FILE_NETWORK);
    }
}

Test(load, finds_the_model_in_c_source) {
    static const struct {
        const char *before, *element, *after;
    } forms[] = {
        {"unsigned char m[] = {\n", " 0x%02x,", "\n};\nunsigned int m_len = 5;\n"},
        {"#include <x.h>\r\n/* a = {1} */ namespace a { const int n[2] = {1, 2};\r\n"
         "alignas(16) const uint8_t m[SIZE] __attribute__((section(\"a{b\"))) =\r\n{ // \"\r\n",
         "%uU /* , */ ,\r\n", "}; }"},
        {"const char *name = \"m\"; const char m[] =", " \"\\x%02x\"\n", ";"},
        {"constexpr uint8_t m[]{", "0%o,", "};"},
        {"char m[] = {", "'\\%o',", "};"},
        {"  ", "0X%X, ", ""},
    };
    Model model = test_model(&arena, NETWORK);
    Bytes file;
    cr_assert(tflite_write(&arena, &model, &file, &error));
    for (int i = 0; i < COUNT_OF(forms); i++) {
        const char *text = forms[i].before, *element = forms[i].element;
        const char *mark = strchr(element, '%'), *kind = strpbrk(mark, "uxXo");
        for (size_t j = 0; j < file.size; j++)
            text = arena_printf(&arena,
                                *kind == 'u'   ? "%s%.*s%u%s"
                                : *kind == 'o' ? "%s%.*s%o%s"
                                               : "%s%.*s%02x%s",
                                text, (int)(mark - element), element, file.data[j], kind + 1);
        text = arena_printf(&arena, "%s%s", text, forms[i].after);
        cr_assert(load_bytes(&arena, test_bytes(text), &loaded, &error), "form %d: %s", i, error.message);
        cr_assert(loaded.from_c_array && loaded.kind == FILE_TFLITE && loaded.bytes.size == file.size);
        cr_assert_arr_eq(loaded.bytes.data, file.data, file.size);
    }
}

Test(load, finds_a_payload_in_words_or_signed_bytes) {
    cr_assert(load_bytes(&arena, test_bytes("const uint32_t p[] = {0x31504f43, 0xFFFF000A};"), &loaded, &error));
    cr_assert(loaded.kind == FILE_PAYLOAD && loaded.bytes.size == 8);
    cr_assert_arr_eq(loaded.bytes.data, "COP1\n\0\xFF\xFF", 8);
    cr_assert(load_bytes(&arena, test_bytes("int8_t p[] = {'C', 79, 80, 49, '\\n', 0, -1, -1};"), &loaded, &error));
    cr_assert_arr_eq(loaded.bytes.data, "COP1\n\0\xFF\xFF", 8);
}

Test(load, names_what_was_passed_by_mistake) {
    static const char *const cases[][2] = {
        {"", "empty"},
        {"version https://git-lfs.github.com/spec/v1\noid sha256:12\n", "git lfs pull"},
        {"\x08\x07\x12\x07pytorch", "ONNX"},
        {"func.func @main() { tosa.add }", "TOSA"},
        {"\x89HDF\r\n", "Keras"},
        {"PK\3\4model/data.pkl", "PyTorch"},
        {"PK\3\4model/archive_format", "with ExecuTorch"},
        {"\x93NUMPY", "--input"},
        {"\n<!DOCTYPE html>", "web page"},
        {"hello", "not a .tflite model"},
        {"char a[] = \"COP1\";\nchar b[] = \"COP1\";", "'a' on line 1 and 'b' on line 2"},
        {"char a[] = {67, 79, 80, 49,\n256};", "array 'a': line 2: an element is too large"},
        {"char a[] = {67, 79, 80, 49, N};", "not a plain whole number"},
        {"char a[] = {67, 79, 80, 49 1};", "comma is missing"},
        {"char a[] = {67, 79, 80, 49, ", "ends inside"},
        {"char a[] = \"COP1", "does not end"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_not(load_bytes(&arena, test_bytes(cases[i][0]), &loaded, &error), "%s", cases[i][0]);
        cr_assert_eq(error.kind, ERROR_REQUEST);
        assert_contains(error.message, cases[i][1]);
    }
}

Test(load, messages_name_the_file) {
    const char *folder = test_folder(&arena);
    LoadedFile file;
    cr_assert(load_file(&arena, test_file(&arena, folder, "mon réseau.txt", test_bytes(NETWORK)), &file, &error));
    cr_assert_not(load_file(&arena, test_file(&arena, folder, "b.json", test_bytes("{")), &file, &error));
    assert_contains(error.message, "b.json: line 1");
    test_folder_remove(folder);
}
