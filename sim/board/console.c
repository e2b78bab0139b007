// The firmware's text, in both directions, and QEMU's own.
#include "sim/board/state.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { END_OF_TRANSMISSION = 4 };

static bool completes_end_text(Board *board, char next) {
    const char *wanted = board->options->end_text;
    size_t length = wanted ? strlen(wanted) : 0;
    if (!length)
        return false;
    if (!board->tail)
        board->tail = arena_alloc(board->arena, length);
    memmove(board->tail, board->tail + 1, length - 1);
    board->tail[length - 1] = next;
    return memcmp(board->tail, wanted, length) == 0;
}

static void pass_output(Board *board) {
    const BoardObserver *observer = &board->options->observer;
    char text[4096];
    for (ssize_t count; board->result->end != END_TEXT && (count = read(board->qemu.output, text, sizeof text)) > 0;) {
        size_t shown = 0;
        while (shown < (size_t)count && board->result->end != END_TEXT) {
            bool is_eot = board->options->ends_on_eot && text[shown] == END_OF_TRANSMISSION;
            if (is_eot || completes_end_text(board, text[shown++]))
                board->result->end = END_TEXT;
        }
        observer->output(observer->context, (Bytes){(const uint8_t *)text, shown});
        if (count < (ssize_t)sizeof text)
            return;
    }
}

static void pass_messages(Board *board) {
    const BoardObserver *observer = &board->options->observer;
    for (char next; read(board->qemu.messages, &next, 1) == 1;) {
        if (next != '\n')
            board->line[board->line_length++] = next;
        if (next != '\n' && board->line_length + 1 < sizeof board->line)
            continue;
        board->line[board->line_length] = 0;
        board->line_length = 0;
        // Both follow from how QEMU is started: with no network, and with time that follows the instructions.
        if (!strstr(board->line, "nic lan9118.0 has no peer") && !strstr(board->line, "icount sleep disabled"))
            observer->message(observer->context, board->line);
    }
}

int console_awaited_input(const Board *board) {
    return board->typed_length ? -1 : board->options->input;
}

static void pass_input(Board *board) {
    struct pollfd source = {console_awaited_input(board), .events = POLLIN};
    if (source.fd >= 0 && poll(&source, 1, 0) > 0) {
        ssize_t count = read(source.fd, board->typed, sizeof board->typed);
        board->typed_length = count > 0 ? (size_t)count : 0;
        if (count <= 0)
            board->options->input = -1;
    }
    ssize_t sent = board->typed_length ? send(board->qemu.input, board->typed, board->typed_length, MSG_NOSIGNAL) : 0;
    if (sent > 0) {
        board->typed_length -= (size_t)sent;
        memmove(board->typed, board->typed + sent, board->typed_length);
    }
}

void console_pump(Board *board) {
    pass_output(board);
    pass_messages(board);
    pass_input(board);
}
