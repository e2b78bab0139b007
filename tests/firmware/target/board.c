#include "board.h"

#include <stdarg.h>

#define UART(offset) WORD_AT(0x59303000U + (offset))
enum { UART_DATA = 0, UART_STATE = 4, UART_CONTROL = 8, UART_DIVIDER = 16, UART_BUSY = 1, UART_HAS_INPUT = 2 };
enum { NPU_INTERRUPT = 56, FIRST_INTERRUPT = 16, STACK_TOP = 0x30080000, APPLICATION_EXIT = 0x20026 };

volatile uint32_t npu_interrupts, npu_status;

static void send(char character) {
    while (UART(UART_STATE) & UART_BUSY)
        continue;
    UART(UART_DATA) = (uint8_t)character;
}

char receive(void) {
    while (!(UART(UART_STATE) & UART_HAS_INPUT))
        continue;
    return (char)UART(UART_DATA);
}

static void send_number(unsigned long number, int width) {
    char digits[20];
    int count = 0;
    do
        digits[count++] = (char)('0' + number % 10);
    while (number /= 10);
    for (; width > count; width--)
        send(' ');
    while (count)
        send(digits[--count]);
}

void print(const char *format, ...) {
    va_list values;
    va_start(values, format);
    for (; *format; format++) {
        if (*format != '%') {
            send(*format);
            continue;
        }
        int width = format[1] <= '9' ? *++format - '0' : 0;
        if (*++format == 's')
            for (const char *text = va_arg(values, const char *); *text; text++)
                send(*text);
        else
            send_number(va_arg(values, unsigned long), width);
        format += *format == 'l';
    }
    va_end(values);
}

__attribute__((naked)) uint32_t call_host(__attribute__((unused)) uint32_t call,
                                          __attribute__((unused)) const void *argument) {
    __asm__("bkpt 0xAB\n bx lr");
}

static void on_fault(void) {
    for (;;)
        continue;
}

static void on_npu_interrupt(void) {
    NPU(0x08) = 2;
    npu_status = NPU(0x04);
    npu_interrupts++;
}

void reset(void);
void reset(void) {
    UART(UART_DIVIDER) = 16;
    UART(UART_CONTROL) = 3;
    WORD_AT(0xE000E100U + NPU_INTERRUPT / 32 * 4) = 1U << NPU_INTERRUPT % 32;
    const uint32_t outcome[] = {APPLICATION_EXIT, (uint32_t)run()};
    call_host(SYS_EXIT_EXTENDED, outcome);
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t stack;
    void (*handlers[FIRST_INTERRUPT + NPU_INTERRUPT])(void);
} vectors = {STACK_TOP, {reset, on_fault, on_fault, [FIRST_INTERRUPT + NPU_INTERRUPT - 1] = on_npu_interrupt}};
