/* What the parts of `wattle top` share. */
#pragma once

#include <signal.h>
#include <termios.h>

#include "manager/commands/commands.h"

/* ---- figures.c: from rows to a report ---- */

/* Adds `sockets`, `pools` and `pods`. `cpu_fd` is CPU_DIRECTORY, which is read without RAPL. */
void top_add_figures(json_t *report, const struct rows *rows, int cpu_fd);

/* ---- frame.c: from a report to lines of printable ASCII ---- */

struct window {
    size_t columns, lines; /* SIZE_MAX lines hold everything */
    size_t first_pod;      /* top_draw() clamps this to the list */
    size_t pods_shown;     /* set by top_draw() */
};

/* Each line ends in a newline. */
void top_draw(const json_t *report, struct window *window, struct buffer *out);

/* ---- terminal.c: standard input and output, as a screen ---- */

enum event {
    EVENT_REFRESH,
    EVENT_QUIT,
    EVENT_UP,
    EVENT_DOWN,
    EVENT_PAGE_UP,
    EVENT_PAGE_DOWN,
};

struct terminal {
    struct termios saved_modes;
    sigset_t signals, saved_mask;
    int signal_fd;
    int ended_by;        /* a signal, or 0 */
    struct buffer keys;  /* typed, and not yet handled */
    struct buffer shown; /* empty if the screen has to be painted anew */
};

bool terminal_is_interactive(void);
int terminal_open(struct terminal *terminal, struct error *err);

/* Restores the terminal. If a signal caused EVENT_QUIT, raises that signal again. */
void terminal_close(struct terminal *terminal);

/* Leaves the window as it is if the terminal has no size. */
void terminal_measure(struct window *window);
void terminal_show(struct terminal *terminal, const struct buffer *frame);

/* Waits for a key or a signal. Handles SIGTSTP and SIGCONT itself. */
enum event terminal_wait(struct terminal *terminal, int timeout_ms);
