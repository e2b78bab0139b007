#include "sim/board/qemu.h"

#include "common/base/integers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define QEMU_PROGRAM "qemu-system-arm"

// The child's descriptors, by the numbers that they get there.
enum { CHILD_CPU = 3, CHILD_MACHINE, CHILD_MONITOR, CHILD_DESCRIPTORS };
enum { OUTPUT_PIPE_BYTES = 1 << 20, FIRST_EXPANSION_INTERRUPT = 32 };

// In QEMU's options a comma is written twice.
static const char *option_value(Arena *arena, const char *text) {
    char *escaped = arena_alloc(arena, 2 * strlen(text) + 1), *to = escaped;
    for (; *text; text++) {
        *to++ = *text;
        if (*text == ',')
            *to++ = ',';
    }
    return escaped;
}

static char **command_line(Arena *arena, const QemuOptions *options, const char *firmware) {
    // With shift=5 an instruction takes 32 ns, about one cycle of the board's 32 MHz clock.
    char *fixed =
        arena_printf(arena,
                     QEMU_PROGRAM " -M mps3-an547 -nodefaults -no-user-config -nic none -display none -accel tcg -S "
                                  "-icount shift=5,sleep=off -action reboot=shutdown,shutdown=pause "
                                  "-chardev stdio,id=uart,signal=off -serial chardev:uart "
                                  "-chardev file,id=console,path=/dev/stdout,append=on "
                                  "-chardev socket,id=cpu,fd=%d -gdb chardev:cpu "
                                  "-chardev socket,id=qtest,fd=%d -qtest chardev:qtest -qtest-log none "
                                  "-chardev socket,id=monitor,fd=%d -mon monitor,mode=control -kernel",
                     CHILD_CPU, CHILD_MACHINE, CHILD_MONITOR);
    StringList words = {0};
    for (char *word; (word = strtok_r(fixed, " ", &fixed));)
        PUSH(arena, &words, word);
    PUSH(arena, &words, firmware);
    if (options->semihosting) {
        PUSH(arena, &words, "-semihosting-config");
        PUSH(arena, &words,
             arena_printf(arena, "enable=on,target=native,userspace=on,chardev=console,arg=%s",
                          option_value(arena, options->command_line ? options->command_line : options->firmware)));
    }
    PUSH(arena, &words, NULL);
    return (char **)words.items;
}

// In the child. It returns only if QEMU could not be started.
static void become_qemu(char **words, const char *folder, int *descriptors, pid_t parent) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent || setpgid(0, 0) != 0 ||
        (folder && chdir(folder) != 0))
        return;
    for (int i = 0; i < CHILD_DESCRIPTORS; i++)
        descriptors[i] = fcntl(descriptors[i], F_DUPFD_CLOEXEC, CHILD_DESCRIPTORS);
    for (int i = 0; i < CHILD_DESCRIPTORS; i++)
        if (dup2(descriptors[i], i) < 0)
            return;
    execvp(words[0], words);
}

static bool open_channels(Qemu *qemu, int *childs) {
    int *ours[CHILD_DESCRIPTORS] = {&qemu->input,
                                    &qemu->output,
                                    &qemu->messages,
                                    &qemu->cpu.descriptor,
                                    &qemu->machine.descriptor,
                                    &qemu->monitor.descriptor};
    for (int i = 0; i < CHILD_DESCRIPTORS; i++) {
        int ends[2];
        bool is_pipe = i == STDOUT_FILENO || i == STDERR_FILENO;
        if (is_pipe ? pipe2(ends, O_CLOEXEC) : socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
            return false;
        *ours[i] = ends[0];
        childs[i] = ends[1];
        if (i < CHILD_CPU)
            fcntl(ends[0], F_SETFL, O_NONBLOCK);
    }
    fcntl(qemu->output, F_SETPIPE_SZ, OUTPUT_PIPE_BYTES);
    return true;
}

// Returns 0, or the errno of what went wrong on either side of the fork.
static int spawn(Qemu *qemu, char **words, const char *folder, int *childs) {
    int report[2], cause = 0;
    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;
    pid_t parent = getpid();
    qemu->process = fork();
    if (qemu->process == 0) {
        int safe = fcntl(report[1], F_DUPFD_CLOEXEC, CHILD_DESCRIPTORS);
        become_qemu(words, folder, childs, parent);
        cause = errno;
        (void)!write(safe, &cause, sizeof cause);
        raise(SIGKILL);
    }
    cause = qemu->process < 0 ? errno : 0;
    close(report[1]);
    (void)!read(report[0], &cause, sizeof cause);
    close(report[0]);
    return cause;
}

// Skips the events that QMP mixes in with its answers.
static bool ask_monitor(Qemu *qemu, const char *command, char **answer, Error *error) {
    char request[64];
    int size = snprintf(request, sizeof request, "{\"execute\":\"%s\"}\n", command);
    if (!link_send(&qemu->monitor, request, (size_t)size, error))
        return false;
    while (link_receive_line(&qemu->monitor, answer, error))
        if (strstr(*answer, "\"return\"") || strstr(*answer, "\"error\""))
            return true;
    return false;
}

bool qemu_start(Arena *arena, const QemuOptions *options, Qemu *qemu, Error *error) {
    qemu->process = qemu->input = qemu->output = qemu->messages = -1;
    qemu->cpu.descriptor = qemu->machine.descriptor = qemu->monitor.descriptor = -1;
    char *firmware = realpath(options->firmware, NULL);
    if (!firmware)
        return FAIL(error, "%s: %s", options->firmware, strerror(errno));
    char **words = command_line(arena, options, arena_own(arena, firmware, free));
    if (options->folder && access(arena_printf(arena, "%s/.", options->folder), X_OK) != 0)
        return FAIL(error, "%s: %s", options->folder, strerror(errno));
    int childs[CHILD_DESCRIPTORS] = {-1, -1, -1, -1, -1, -1};
    int cause = open_channels(qemu, childs) ? spawn(qemu, words, options->folder, childs) : errno;
    for (int i = 0; i < CHILD_DESCRIPTORS; i++)
        if (childs[i] >= 0)
            close(childs[i]);
    if (cause)
        return FAIL(error, "cannot start " QEMU_PROGRAM ", which is the board's CPU: %s%s", strerror(cause),
                    cause == ENOENT ? ". On Debian or Ubuntu, install the package qemu-system-arm" : "");
    qemu->has_started = qemu->cpu.holds_acknowledgements = true;
    // Registers can be written only once the description of the target has been asked for.
    char *answer;
    return ask_monitor(qemu, "qmp_capabilities", &answer, error) &&
           qemu_ask(qemu, &answer, error, "qXfer:features:read:target.xml:0,ffb");
}

void qemu_stop(Qemu *qemu) {
    if (qemu->process > 0) {
        kill(qemu->process, SIGKILL);
        while (waitpid(qemu->process, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    link_close(&qemu->cpu);
    link_close(&qemu->machine);
    link_close(&qemu->monitor);
    const int streams[] = {qemu->input, qemu->output, qemu->messages};
    for (int i = 0; i < COUNT_OF(streams); i++)
        if (streams[i] >= 0)
            close(streams[i]);
}

// The CPU

enum { LONGEST_REQUEST = 128 };

bool qemu_tell(Qemu *qemu, Error *error, const char *format, ...) {
    char packet[LONGEST_REQUEST];
    va_list values;
    va_start(values, format);
    size_t size = (size_t)vsnprintf(packet, sizeof packet, format, values);
    va_end(values);
    qemu->told++;
    return link_hold_packet(&qemu->cpu, packet, size, error);
}

bool qemu_ask(Qemu *qemu, char **reply, Error *error, const char *format, ...) {
    char packet[LONGEST_REQUEST], *answer;
    va_list values;
    va_start(values, format);
    size_t size = (size_t)vsnprintf(packet, sizeof packet, format, values);
    va_end(values);
    if (!link_send_packet(&qemu->cpu, packet, size, error))
        return false;
    for (; qemu->told > 0; qemu->told--)
        if (!link_receive_packet(&qemu->cpu, &answer, &size, error) ||
            !(strcmp(answer, "OK") == 0 || FAIL(error, "the answer to a request before '%s' was '%s'", packet, answer)))
            return false;
    if (!link_receive_packet(&qemu->cpu, &answer, &size, error))
        return false;
    if (reply)
        *reply = answer;
    return reply || strcmp(answer, "OK") == 0 || FAIL(error, "the answer to '%s' was '%s'", packet, answer);
}

static uint8_t digit_value(char digit) {
    return (uint8_t)((digit & 15) + (digit > '9' ? 9 : 0));
}

// Words that the text is too short for are left alone.
static void from_hexadecimal(const char *text, void *data, size_t size) {
    uint8_t *bytes = data;
    for (size_t i = 0; i < size && text[2 * i] && text[2 * i + 1]; i++)
        bytes[i] = (uint8_t)(digit_value(text[2 * i]) << 4 | digit_value(text[2 * i + 1]));
}

bool qemu_read_registers(Qemu *qemu, uint32_t registers[CORE_REGISTERS], Error *error) {
    char *reply;
    if (!qemu_ask(qemu, &reply, error, "g"))
        return false;
    from_hexadecimal(reply, registers, CORE_REGISTERS * sizeof *registers);
    return true;
}

static bool word_of(const char *reply, uint32_t *value) {
    *value = 0;
    if (strlen(reply) == 2 * sizeof *value)
        from_hexadecimal(reply, value, sizeof *value);
    return true;
}

bool qemu_read_register(Qemu *qemu, int number, uint32_t *value, Error *error) {
    char *reply;
    return qemu_ask(qemu, &reply, error, "p%x", number) && word_of(reply, value);
}

bool qemu_write_register(Qemu *qemu, int number, uint32_t value, Error *error) {
    return qemu_ask(qemu, NULL, error, "P%x=%08" PRIx32, number, __builtin_bswap32(value));
}

bool qemu_read_word(Qemu *qemu, uint32_t address, uint32_t *value, Error *error) {
    char *reply;
    return qemu_ask(qemu, &reply, error, "m%" PRIx32 ",4", address) && word_of(reply, value);
}

bool qemu_instructions(Qemu *qemu, int64_t *count, Error *error) {
    static const char key[] = "\"icount\":";
    char *answer;
    if (!ask_monitor(qemu, "query-replay", &answer, error))
        return false;
    const char *found = strstr(answer, key);
    *count = found ? strtoll(found + strlen(key), NULL, 10) : 0;
    return found || FAIL(error, "it does not count instructions: %s", answer);
}

// The machine

static bool ask_machine(Qemu *qemu, const char *request, size_t size, char **answer, Error *error) {
    return link_send(&qemu->machine, request, size, error) && link_receive_line(&qemu->machine, answer, error) &&
           (strncmp(*answer, "OK", 2) == 0 || FAIL(error, "the answer to '%.40s' was '%s'", request, *answer));
}

bool qemu_set_interrupt(Qemu *qemu, int number, bool level, Error *error) {
    char request[64], *answer;
    int size = snprintf(request, sizeof request, "set_irq_in /machine/iotkit EXP_IRQ %d %d\n",
                        number - FIRST_EXPANSION_INTERRUPT, level);
    return ask_machine(qemu, request, (size_t)size, &answer, error);
}

// qtest's "read" and "write" go through sprintf and sscanf for each byte, so these use its base 64.
static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static char *to_base64(const uint8_t *bytes, size_t size, char *text) {
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < size ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *text++ = at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=';
    }
    return text;
}

static bool from_base64(const char *text, uint8_t *bytes, size_t size) {
    uint8_t values[256] = {0};
    for (int i = 0; digits[i]; i++)
        values[(uint8_t)digits[i]] = (uint8_t)i;
    uint32_t pending = 0;
    size_t count = 0;
    for (int held = 0; *text && count < size; text++) {
        pending = pending << 6 | values[(uint8_t)*text];
        if ((held += 6) >= 8)
            bytes[count++] = (uint8_t)(pending >> (held -= 8));
    }
    return count == size;
}

bool qemu_read_memory(Qemu *qemu, uint32_t address, void *data, size_t size, Error *error) {
    for (size_t at = 0, piece; at < size; at += piece) {
        char request[64], *answer;
        piece = (size_t)min64((int64_t)(size - at), LINK_BYTES / 2);
        int length = snprintf(request, sizeof request, "b64read %#zx %zu\n", address + at, piece);
        if (!ask_machine(qemu, request, (size_t)length, &answer, error))
            return false;
        if (!answer[2] || !from_base64(answer + 3, (uint8_t *)data + at, piece))
            return FAIL(error, "it sent too little memory");
    }
    return true;
}

bool qemu_write_memory(Qemu *qemu, uint32_t address, const void *data, size_t size, Error *error) {
    for (size_t at = 0, piece; at < size; at += piece) {
        char request[LINK_BYTES], *answer;
        piece = (size_t)min64((int64_t)(size - at), LINK_BYTES / 2);
        char *end = request + snprintf(request, sizeof request, "b64write %#zx %zu ", address + at, piece);
        end = to_base64((const uint8_t *)data + at, piece, end);
        *end++ = '\n';
        if (!ask_machine(qemu, request, (size_t)(end - request), &answer, error))
            return false;
    }
    return true;
}
