// One end of a socket, on which lines of text or packets of GDB's remote protocol pass.
#pragma once

#include "common/base/error.h"

#include <stddef.h>

enum { LINK_BYTES = 1 << 16, LINK_HELD_BYTES = 1 << 10 };

typedef struct {
    int descriptor; // -1 if it is closed
    size_t start, end;
    char received[LINK_BYTES];

    // Waking the other end costs more than its answer. What is held goes out with the next packet.
    bool holds_acknowledgements; // for an end that only ever answers
    size_t held_size;
    char held[LINK_HELD_BYTES];
} Link;

// All of these fail if the other end has gone, or is silent for several seconds.
bool link_send(Link *link, const char *text, size_t size, Error *error);

// The text lasts until the next call, and lacks the line's end or the packet's frame.
bool link_receive_line(Link *link, char **line, Error *error);
bool link_receive_packet(Link *link, char **packet, size_t *size, Error *error);
bool link_send_packet(Link *link, const char *packet, size_t size, Error *error);
bool link_hold_packet(Link *link, const char *packet, size_t size, Error *error);

// Takes in what has arrived, without waiting, and drops acknowledgements. The next byte is then '$' for a packet,
// LINK_INTERRUPT, or 0 if there is none yet.
enum { LINK_INTERRUPT = 3 };
bool link_peek(Link *link, char *next, Error *error);

void link_close(Link *link);
