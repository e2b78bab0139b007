#include "common/formats/arrays/npy.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>

static Arena arena;
static Error error;
static Tensor array;

static void free_arena(void) {
    arena_free(&arena);
}

TestSuite(npy, .fini = free_arena);

static Bytes npy_file(int version, const char *header, const void *elements, size_t size) {
    size_t length = strlen(header), start = version == 1 ? 10 : 12;
    uint8_t *file = arena_alloc(&arena, start + length + size + 1);
    memcpy(file, (uint8_t[]){0x93, 'N', 'U', 'M', 'P', 'Y', version, 0, length}, 9);
    memcpy(file + start, header, length + 1);
    memcpy(file + start + length, elements, size);
    return (Bytes){file, start + length + size};
}

Test(npy, reads_every_version_and_order) {
    static const struct {
        const char *header, *elements;
    } forms[] = {
        {"{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3), }\n", "\1\0\2\0\3\0\4\0\5\0\0\1"},
        {"{'descr': '>i2', 'fortran_order': False, 'shape': (2L, 3L), }", "\0\1\0\2\0\3\0\4\0\5\1\0"},
        {"{\"shape\":(2,3),\"fortran_order\":True,\"descr\":\"=i2\"}", "\1\0\4\0\2\0\5\0\3\0\0\1"},
        {"{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3)}", "\0\1\0\4\0\2\0\5\0\3\1\0"},
    };
    for (int version = 1; version <= 3; version++)
        for (int i = 0; i < COUNT_OF(forms); i++) {
            cr_assert(npy_read(&arena, npy_file(version, forms[i].header, forms[i].elements, 12), &array, &error), "%s",
                      error.message);
            cr_assert_eq(array.type, TYPE_INT16);
            cr_assert_str_eq(shape_text(&arena, &array.shape), "[2,3]");
            cr_assert_eq((uintptr_t)array.data % 2, 0);
            cr_assert_arr_eq(array.data, ((int16_t[]){1, 2, 3, 4, 5, 256}), 12);
        }
}

Test(npy, an_empty_array_takes_no_work_whatever_its_shape) {
    Bytes file = npy_file(1, "{'descr': '|S0', 'fortran_order': True, 'shape': (1000, 1000, 1000)}", "", 0);
    cr_assert(npy_read(&arena, file, &array, &error), "%s", error.message);
    cr_assert_eq(tensor_bytes(&array), 0);
}

Test(npy, writes_what_numpy_writes) {
    Bytes file;
    cr_assert(npy_write(&arena, &(Tensor){.type = TYPE_INT8, .shape = {1, {3}}, .data = "abc"}, &file, &error));
    static const char start[] = "\x93NUMPY\1\0v\0{'descr': '|i1', 'fortran_order': False, 'shape': (3,), }  ";
    cr_assert_eq(file.size, 131);
    cr_assert_arr_eq(file.data, start, sizeof start - 1);
    cr_assert_arr_eq(file.data + 126, " \nabc", 5);
    cr_assert_not(npy_write(&arena, &(Tensor){.type = TYPE_STRING}, &file, &error));
}

Test(npy, says_what_is_wrong) {
    static const char *const cases[][2] = {
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (2,)}", "needs 8 bytes, and it holds 4"},
        {"{'descr': '|O', 'fortran_order': False, 'shape': ()}", "not plain numbers"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}", "damaged"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (1, ", "damaged"},
        {"{'descr': '<f4', 'fortran_order': False}", "no shape"},
        {"{'descr': '<f4', 'shape': ()}", "damaged"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (1,1,1,1,1,1,1,1,1)}", "limit of 8"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (99999999999999999999,)}", "limit"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_not(npy_read(&arena, npy_file(1, cases[i][0], "1234", 4), &array, &error));
        assert_contains(error.message, cases[i][1]);
    }
    cr_assert_not(npy_read(&arena, npy_file(4, "{}", "", 0), &array, &error));
    assert_contains(error.message, "version 4");
}

Test(npy, archives_keep_their_arrays_and_notice_damage) {
    Tensor items[] = {{.name = "scalar", .type = TYPE_FLOAT64, .data = &(double){2.5}},
                      {.name = "text", .type = TYPE_UINT8, .shape = {2, {2, 3}}, .data = "marker"}};
    TensorList arrays = {.items = items, .count = 2}, back;
    Bytes file, again;
    cr_assert(npz_write(&arena, &arrays, &file, &error) && is_npz(file) && npz_read(&arena, file, &back, &error));
    cr_assert_eq(*(const double *)npz_find(&back, "scalar")->data, 2.5);
    cr_assert_null(npz_find(&back, "other"));
    cr_assert(npz_write(&arena, &back, &again, &error));
    cr_assert_arr_eq(file.data, again.data, file.size);
    *(char *)memmem(file.data, file.size, "marker", 6) ^= 1;
    cr_assert_not(npz_read(&arena, file, &back, &error));
    assert_contains(error.message, "text.npy: its data is damaged");
    cr_assert_not(npz_read(&arena, (Bytes){file.data, file.size / 2}, &back, &error));
    assert_contains(error.message, "cut short");
}

Test(npy, archives_give_strings_as_bytes_and_skip_objects) {
    Bytes members[2], file;
    TensorList arrays;
    cr_assert(npy_wrap(&arena, "|O", &(Shape){0}, test_bytes("pickle"), &members[0], &error));
    cr_assert(npy_wrap(&arena, "|S4", &(Shape){0}, test_bytes("COP1"), &members[1], &error));
    cr_assert(npz_pack(&arena, (const char *[]){"object", "commands"}, members, 2, &file, &error));
    cr_assert(npz_read(&arena, file, &arrays, &error), "%s", error.message);
    cr_assert_eq(arrays.count, 1);
    cr_assert_str_eq(shape_text(&arena, &arrays.items->shape), "[4]");
    cr_assert_arr_eq(arrays.items->data, "COP1", 4);
    cr_assert_not(npz_pack(&arena, (const char *[]){"twice", "twice"}, members, 2, &file, &error));
}
