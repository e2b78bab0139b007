// Lets GDB debug the firmware. QEMU has one debugger's port, which the board needs, so GDB talks to the board. That
// passes most packets on, and keeps its own halts to itself.
#include "sim/board/state.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

// Waits for a user, and so only the time limit ends it.
static bool await(Board *board, int descriptor) {
    while (poll(&(struct pollfd){descriptor, .events = POLLIN}, 1, 100) <= 0) {
        if (board->deadline > 0 && board_clock() > board->deadline) {
            board->result->end = END_TIME_LIMIT;
            return false;
        }
    }
    return true;
}

// A run that is killed while it waits leaves its socket's name behind. Linux refuses a datagram socket for its type if
// the name is still in use, so asking with one disturbs nobody.
static void remove_abandoned_socket(const struct sockaddr_un *address) {
    struct stat status;
    if (lstat(address->sun_path, &status) != 0 || !S_ISSOCK(status.st_mode))
        return;
    int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return;
    if (connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 && errno == ECONNREFUSED)
        unlink(address->sun_path);
    close(probe);
}

// The socket is its owner's alone, and has a name only until GDB has connected.
static bool connect_debugger(Board *board, Error *error) {
    const char *path = board->options->debugger_socket;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return FAIL(error, "%s: a socket's path can have at most %zu bytes", path, sizeof address.sun_path - 1);
    memcpy(address.sun_path, path, strlen(path));
    remove_abandoned_socket(&address);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool is_bound = listener >= 0 && fchmod(listener, S_IRUSR | S_IWUSR) == 0 &&
                    bind(listener, (struct sockaddr *)&address, sizeof address) == 0;
    bool listens = is_bound && listen(listener, 1) == 0;
    if (!listens)
        error_set(error, ERROR_REQUEST, "%s: %s", path, errno == EADDRINUSE ? "it exists already" : strerror(errno));
    else if (await(board, listener))
        board->debugger.descriptor = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (is_bound)
        unlink(path);
    if (listener >= 0)
        close(listener);
    return listens;
}

bool debugger_breaks_at(const Board *board, uint32_t address) {
    FOR_EACH (point, &board->debugger_points)
        if ((*point)[0] <= '1' && strtoul(*point + 2, NULL, 16) == address)
            return true;
    return false;
}

static void remember_point(Board *board, const char *packet) {
    if (packet[0] == 'Z') {
        PUSH(board->arena, &board->debugger_points, arena_printf(board->arena, "%.40s", packet + 1));
        return;
    }
    FOR_EACH (point, &board->debugger_points) {
        if (strcmp(*point, packet + 1) == 0) {
            *point = board->debugger_points.items[--board->debugger_points.count];
            return;
        }
    }
}

// If GDB has gone, the next read says so.
static bool answer(Board *board, const char *text) {
    Error gone;
    (void)link_send_packet(&board->debugger, text, strlen(text), &gone);
    return true;
}

static bool pass_on(Board *board, const char *packet, size_t size, Error *error) {
    char *reply;
    Error gone;
    if (!link_send_packet(&board->qemu.cpu, packet, size, error) ||
        !link_receive_packet(&board->qemu.cpu, &reply, &size, error))
        return false;
    if ((packet[0] == 'Z' || packet[0] == 'z') && strcmp(reply, "OK") == 0)
        remember_point(board, packet);
    (void)link_send_packet(&board->debugger, reply, size, &gone);
    return true;
}

static bool show_npu_registers(Board *board, uint32_t address, uint32_t size) {
    char text[512] = "";
    for (size_t i = 0; i < size && 2 * i + 2 < sizeof text && npu_holds(address + (uint32_t)i); i++)
        snprintf(text + 2 * i, 3, "%02" PRIx32, npu_peek(board, address + (uint32_t)i) & 0xFF);
    return answer(board, text);
}

static bool resume(Board *board, bool one_step, Error *error) {
    Halt halt;
    if (!board_resume(board, one_step, &halt, error))
        return false;
    if (board->result->end == END_NOT_YET)
        return answer(board, halt.reply);
    snprintf(halt.reply, sizeof halt.reply, "W%02x", board->result->exit_status & 0xFF);
    return answer(board, halt.reply);
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool serve_packet(Board *board, const char *packet, size_t size, Error *error) {
    char *end;
    uint32_t address = size ? (uint32_t)strtoul(packet + 1, &end, 16) : 0;
    if (size && strchr("cCsS", packet[0]))
        return resume(board, packet[0] == 's' || packet[0] == 'S', error);
    if (packet[0] == '?') // at which QEMU would drop all breakpoints
        return answer(board, "S05");
    if (starts_with(packet, "qSupported"))
        return answer(board, "PacketSize=1000;qXfer:features:read+");
    if (packet[0] == 'k' || starts_with(packet, "vKill")) {
        board->result->end = END_DEBUGGER;
        return answer(board, "OK");
    }
    if (packet[0] == 'D') {
        answer(board, "OK");
        link_close(&board->debugger);
        return true;
    }
    // GDB does without these. QEMU's monitor could run or reset the machine behind the board's back.
    if (!size || strchr("vbR!", packet[0]) || starts_with(packet, "qRcmd"))
        return answer(board, "");
    if (packet[0] == 'm' && npu_holds(address) && *end == ',')
        return show_npu_registers(board, address, (uint32_t)strtoul(end + 1, NULL, 16));
    return pass_on(board, packet, size, error);
}

bool debugger_serve(Board *board, Error *error) {
    Link *link = &board->debugger;
    if (!connect_debugger(board, error))
        return false;
    while (link->descriptor >= 0 && board->result->end == END_NOT_YET) {
        char next, *packet = "";
        size_t size = 0;
        Error gone;
        if (!link_peek(link, &next, &gone) || (next == '$' && !link_receive_packet(link, &packet, &size, &gone)))
            link_close(link);
        else if (next == LINK_INTERRUPT)
            link->start++;
        else if (!next)
            await(board, link->descriptor);
        else if (!serve_packet(board, packet, size, error))
            return false;
    }
    // The firmware runs on without it.
    FOR_EACH (point, &board->debugger_points)
        if (!qemu_ask(&board->qemu, NULL, error, "z%s", *point))
            return false;
    board->debugger_points.count = 0;
    return true;
}
