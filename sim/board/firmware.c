#include "sim/board/firmware.h"

#include "common/base/file.h"
#include "sim/board/memory_map.h"

#include <inttypes.h>
#include <libelf.h>
#include <string.h>

static void end_elf(void *elf) {
    elf_end(elf);
}

static void find_host_calls(Arena *arena, Firmware *firmware, const uint8_t *code, uint32_t address, size_t size) {
    static const uint8_t breakpoint[] = {0xAB, 0xBE}; // BKPT 0xAB
    for (size_t at = 0; at + sizeof breakpoint <= size; at += 2)
        if (memcmp(code + at, breakpoint, sizeof breakpoint) == 0)
            PUSH(arena, &firmware->host_calls, address + (uint32_t)at);
}

static bool read_segments(Arena *arena, Elf *elf, Bytes file, Firmware *firmware, Error *error) {
    size_t count;
    const Elf32_Phdr *segments = elf32_getphdr(elf);
    if (!segments || elf_getphdrnum(elf, &count) != 0)
        return FAIL(error, "it has no segments to load; give the linked program, and not an object file");
    for (const Elf32_Phdr *segment = segments; segment < segments + count; segment++) {
        if (segment->p_type != PT_LOAD || !segment->p_memsz)
            continue;
        if (segment->p_filesz && (uint64_t)segment->p_offset + segment->p_filesz > file.size)
            return FAIL(error, "the file is cut short");
        bool loads = !segment->p_filesz || memory_area_of(segment->p_paddr, segment->p_filesz);
        if (!loads || !memory_area_of(segment->p_vaddr, segment->p_memsz))
            return FAIL(error,
                        "it needs %" PRIu32 " bytes at 0x%08" PRIx32 ", which a Corstone-300 lacks; that is the only "
                        "board that QEMU has for npusim, so build for it (sse-300, AN547 or AN552)",
                        segment->p_memsz, loads ? segment->p_vaddr : segment->p_paddr);
        if (segment->p_flags & PF_X && segment->p_filesz)
            find_host_calls(arena, firmware, file.data + segment->p_offset, segment->p_vaddr, segment->p_filesz);
    }
    return true;
}

static void read_functions(Arena *arena, Elf *elf, const Elf32_Shdr *header, const Elf_Data *data, Firmware *firmware) {
    for (size_t at = 0; at + sizeof(Elf32_Sym) <= data->d_size; at += sizeof(Elf32_Sym)) {
        Elf32_Sym symbol;
        memcpy(&symbol, (const char *)data->d_buf + at, sizeof symbol);
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        if (name && ELF32_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
            PUSH(arena, &firmware->functions, (FirmwareFunction){name, symbol.st_value & ~1U, symbol.st_size});
    }
}

// The build attributes name the processor, in a letter case that depends on the compiler.
static bool is_for_cortex_m85(const Elf_Data *attributes) {
    return memmem(attributes->d_buf, attributes->d_size, "-m85", 4) ||
           memmem(attributes->d_buf, attributes->d_size, "-M85", 4);
}

static bool read_sections(Arena *arena, Elf *elf, Firmware *firmware, Error *error) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf32_Shdr *header = elf32_getshdr(section);
        const Elf_Data *data = header ? elf_getdata(section, NULL) : NULL;
        if (!data || !data->d_buf)
            continue;
        if (header->sh_type == SHT_SYMTAB)
            read_functions(arena, elf, header, data, firmware);
        if (header->sh_type == SHT_ARM_ATTRIBUTES && is_for_cortex_m85(data))
            return FAIL(error, "it is built for a Cortex-M85, as on a Corstone-310, -315 or -320, and QEMU has none of "
                               "those boards; build for the Corstone-300 and its Cortex-M55");
    }
    return true;
}

// Constants share segments with code, and a breakpoint among them would only cost time.
static void drop_calls_outside_functions(Firmware *firmware) {
    int kept = 0;
    FOR_EACH (call, &firmware->host_calls) {
        bool is_code = !firmware->functions.count;
        FOR_EACH (function, &firmware->functions)
            is_code |= *call - function->address < (function->size ? function->size : 256);
        if (is_code)
            firmware->host_calls.items[kept++] = *call;
    }
    firmware->host_calls.count = kept;
}

bool firmware_read(Arena *arena, const char *path, Firmware *firmware, Error *error) {
    *firmware = (Firmware){.path = path};
    Bytes file;
    if (!file_read(arena, path, &file, error))
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)file.data, file.size);
    const Elf32_Ehdr *header = elf ? elf32_getehdr(arena_own(arena, elf, end_elf)) : NULL;
    if (!header || header->e_machine != EM_ARM || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return FAIL(error, "%s: this is not an ELF file for a 32-bit Arm processor, such as the linker's .elf or .axf",
                    path);
    if (!read_sections(arena, elf, firmware, error) || !read_segments(arena, elf, file, firmware, error))
        return FAIL_IN(error, "%s", path);
    drop_calls_outside_functions(firmware);
    return true;
}

const FirmwareFunction *firmware_function(const Firmware *firmware, const char *name) {
    FOR_EACH (function, &firmware->functions)
        if (strcmp(function->name, name) == 0)
            return function;
    return NULL;
}

const char *firmware_place_text(Arena *arena, const Firmware *firmware, uint32_t address) {
    FOR_EACH (function, &firmware->functions)
        if (address - function->address < function->size)
            return arena_printf(arena, "0x%" PRIx32 " in %s", address, function->name);
    return arena_printf(arena, "0x%" PRIx32, address);
}
