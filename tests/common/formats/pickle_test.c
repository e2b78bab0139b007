#include "common/base/random.h"
#include "common/formats/arrays/pickle.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

// What NumPy 2.1 makes, in protocols 3 and 4, of an array of these two dicts of float32 and int32 arrays:
// {'scale': [0.25], 'zero_point': [-3]} and {'scale': [], 'zero_point': []}
static const char *const samples[] = {
    "8003636e756d70792e5f636f72652e6d756c746961727261790a5f7265636f6e7374727563740a7100636e756d70790a6e6461727261790a"
    "71014b008571024301627103877104527105284b014b02857106636e756d70790a64747970650a710758020000004f387108898887710952"
    "710a284b0358010000007c710b4e4e4e4affffffff4affffffff4b3f74710c62895d710d287d710e2858050000007363616c65710f680068"
    "014b008571106803877111527112284b014b0185711368075802000000663471148988877115527116284b0358010000003c71174e4e4e4a"
    "ffffffff4affffffff4b00747118628943040000803e711974711a62580a0000007a65726f5f706f696e74711b680068014b0085711c6803"
    "87711d52711e284b014b0185711f68075802000000693471208988877121527122284b0368174e4e4e4affffffff4affffffff4b00747123"
    "62894304fdffffff712474712562757d712628680f680068014b008571276803877128527129284b014b0085712a6816894300712b74712c"
    "62681b680068014b0085712d680387712e52712f284b014b00857130682289682b747131627565747132622e",
    "80049570010000000000008c166e756d70792e5f636f72652e6d756c74696172726179948c0c5f7265636f6e7374727563749493948c056e"
    "756d7079948c076e6461727261799493944b0085944301629487945294284b014b02859468038c0564747970659493948c024f3894898887"
    "945294284b038c017c944e4e4e4affffffff4affffffff4b3f749462895d94287d94288c057363616c6594680268054b0085946807879452"
    "94284b014b018594680c8c02663494898887945294284b038c013c944e4e4e4affffffff4affffffff4b007494628943040000803e947494"
    "628c0a7a65726f5f706f696e7494680268054b008594680787945294284b014b018594680c8c02693494898887945294284b03681c4e4e4e"
    "4affffffff4affffffff4b00749462894304fdffffff94749462757d94286814680268054b008594680787945294284b014b008594681b89"
    "4300947494626820680268054b008594680787945294284b014b008594682789683074946275657494622e",
};

static uint8_t *from_hex(Arena *arena, const char *hex, size_t *size) {
    *size = strlen(hex) / 2;
    uint8_t *bytes = arena_alloc(arena, *size);
    for (size_t i = 0; i < *size; i++)
        bytes[i] = (uint8_t)strtol((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    return bytes;
}

Test(pickle, reads_the_numbers_that_numpy_saved) {
    Arena arena = {0};
    for (int i = 0; i < COUNT_OF(samples); i++) {
        Bytes file;
        file.data = from_hex(&arena, samples[i], &file.size);
        PickleValues dicts;
        double scale, zero_point;
        cr_assert(pickle_dicts(&arena, file, &dicts));
        cr_assert_eq(dicts.count, 2);
        cr_assert(pickle_lone_number(dicts.items[0], "scale", &scale) && scale == 0.25);
        cr_assert(pickle_lone_number(dicts.items[0], "zero_point", &zero_point) && zero_point == -3);
        cr_assert(!pickle_lone_number(dicts.items[0], "other", &scale));
        cr_assert(!pickle_lone_number(dicts.items[1], "scale", &scale));
    }
    arena_free(&arena);
}

Test(pickle, refuses_every_cut_and_survives_garbling) {
    Random random = {1};
    for (int trial = 0; trial < 1000; trial++) {
        Arena arena = {0};
        size_t size;
        uint8_t *bytes = from_hex(&arena, samples[trial % 2], &size);
        PickleValues dicts;
        double number;
        cr_assert(!pickle_dicts(&arena, (Bytes){bytes, (size_t)trial / 2 % size}, &dicts));
        bytes[random_next(&random) % size] = bytes[(size_t)trial % size];
        if (pickle_dicts(&arena, (Bytes){bytes, size}, &dicts))
            FOR_EACH (dict, &dicts)
                pickle_lone_number(*dict, "scale", &number);
        arena_free(&arena);
    }
}
