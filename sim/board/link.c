#include "sim/board/link.h"

#include <errno.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PATIENCE_MS = 30000, CHECKSUM_DIGITS = 2 };

bool link_send(Link *link, const char *text, size_t size, Error *error) {
    while (size > 0) {
        ssize_t sent = send(link->descriptor, text, size, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return FAIL(error, "the connection has closed");
        text += sent > 0 ? sent : 0;
        size -= sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

static bool take_in(Link *link, bool wait, Error *error) {
    memmove(link->received, link->received + link->start, link->end - link->start);
    link->end -= link->start;
    link->start = 0;
    int ready = poll(&(struct pollfd){link->descriptor, .events = POLLIN}, 1, wait ? PATIENCE_MS : 0);
    if (ready <= 0)
        return ready < 0 || !wait || FAIL(error, "there was no answer for %d s", PATIENCE_MS / 1000);
    ssize_t count = recv(link->descriptor, link->received + link->end, LINK_BYTES - link->end, 0);
    link->end += count > 0 ? (size_t)count : 0;
    return count > 0 || (count < 0 && errno == EINTR) || FAIL(error, "the connection has closed");
}

// Takes the text up to `mark`, and `after` more bytes.
static bool receive_until(Link *link, char mark, size_t after, char **text, size_t *size, Error *error) {
    for (;;) {
        *text = link->received + link->start;
        char *end = memchr(*text, mark, link->end - link->start);
        if (end && end + after < link->received + link->end) {
            *end = 0;
            *size = (size_t)(end - *text);
            link->start += *size + 1 + after;
            return true;
        }
        if (!take_in(link, true, error))
            return false;
    }
}

bool link_receive_line(Link *link, char **line, Error *error) {
    size_t size;
    return receive_until(link, '\n', 0, line, &size, error);
}

bool link_receive_packet(Link *link, char **packet, size_t *size, Error *error) {
    if (!receive_until(link, '$', 0, packet, size, error) ||
        !receive_until(link, '#', CHECKSUM_DIGITS, packet, size, error))
        return false;
    if (link->holds_acknowledgements && link->held_size < LINK_HELD_BYTES)
        link->held[link->held_size++] = '+';
    else
        (void)link_send(link, "+", 1, error); // the other end may have left after its last packet
    return true;
}

// Appends to the `*used` bytes of `text`.
static bool frame(const char *packet, size_t size, char *text, size_t capacity, size_t *used, Error *error) {
    if (*used + size + 8 > capacity)
        return FAIL(error, "a packet is too long");
    uint8_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += (uint8_t)packet[i];
    text += *used;
    text[0] = '$';
    memcpy(text + 1, packet, size);
    snprintf(text + 1 + size, 4, "#%02x", sum);
    *used += size + 2 + CHECKSUM_DIGITS;
    return true;
}

bool link_hold_packet(Link *link, const char *packet, size_t size, Error *error) {
    return frame(packet, size, link->held, sizeof link->held, &link->held_size, error);
}

bool link_send_packet(Link *link, const char *packet, size_t size, Error *error) {
    char text[LINK_HELD_BYTES + LINK_BYTES];
    size_t used = link->held_size;
    memcpy(text, link->held, used);
    link->held_size = 0;
    return frame(packet, size, text, sizeof text, &used, error) && link_send(link, text, used, error);
}

bool link_peek(Link *link, char *next, Error *error) {
    bool is_open = take_in(link, false, error);
    const char *bytes = link->received;
    while (link->start < link->end && bytes[link->start] != '$' && bytes[link->start] != LINK_INTERRUPT)
        link->start++;
    *next = link->start < link->end ? bytes[link->start] : (char)0;
    return is_open || *next;
}

void link_close(Link *link) {
    if (link->descriptor >= 0)
        close(link->descriptor);
    link->descriptor = -1;
    link->start = link->end = 0;
}
