#include "common/formats/characters.h"

#include <string.h>
#include <utf8proc.h>

enum { MOST_CHARACTER_BYTES = 4 };

Character character_at(const char *text) {
    int32_t code;
    utf8proc_ssize_t available = (utf8proc_ssize_t)strnlen(text, MOST_CHARACTER_BYTES - 1) + 1;
    utf8proc_ssize_t bytes = utf8proc_iterate((const uint8_t *)text, available, &code);
    return bytes > 0 ? (Character){code, (int)bytes} : (Character){STRAY_BYTE, 1};
}

int character_columns(Character character) {
    return character.code == STRAY_BYTE ? 1 : utf8proc_charwidth(character.code);
}
