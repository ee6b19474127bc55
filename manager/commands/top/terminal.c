/* The screen and keys. Signals stay blocked until the terminal's modes have been restored. */
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "top.h"

#define CSI "\033["
#define TAKE_SCREEN CSI "?1049h" CSI "?25l" /* the alternate screen, without a cursor */
#define LEAVE_SCREEN CSI "?25h" CSI "?1049l"

static void put(const char *text)
{
    write_all(STDOUT_FILENO, text, strlen(text));
}

static void take_terminal(struct terminal *terminal)
{
    /* tcdrain() stops a background job, which would otherwise save the shell's own modes. */
    tcdrain(STDIN_FILENO);
    sigprocmask(SIG_BLOCK, &terminal->signals, &terminal->saved_mask);
    tcgetattr(STDIN_FILENO, &terminal->saved_modes);

    struct termios modes = terminal->saved_modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    put(TAKE_SCREEN);
}

static void restore_terminal(const struct terminal *terminal, int signal_number)
{
    put(LEAVE_SCREEN);
    tcsetattr(STDIN_FILENO, TCSANOW, &terminal->saved_modes);
    if (signal_number)
        raise(signal_number);
    sigprocmask(SIG_SETMASK, &terminal->saved_mask, NULL);
}

bool terminal_is_interactive(void)
{
    const char *type = getenv("TERM");
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && !(type && text_equal(type, "dumb"));
}

int terminal_open(struct terminal *terminal, struct error *err)
{
    static const int handled[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGCONT, SIGWINCH };

    *terminal = (struct terminal){ 0 };
    sigemptyset(&terminal->signals);
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        sigaddset(&terminal->signals, handled[i]);
    terminal->signal_fd = signalfd(-1, &terminal->signals, SFD_CLOEXEC);
    if (terminal->signal_fd < 0)
        return error_system(err, errno, "watch for signals");
    take_terminal(terminal);
    return 0;
}

void terminal_close(struct terminal *terminal)
{
    close_if_open(&terminal->signal_fd);
    buffer_free(&terminal->keys);
    buffer_free(&terminal->shown);
    restore_terminal(terminal, terminal->ended_by);
}

void terminal_measure(struct window *window)
{
    struct winsize size;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col && size.ws_row) {
        window->columns = size.ws_col;
        window->lines = size.ws_row;
    }
}

/* Erases before it writes: after a full line, erasing would take the last character too. */
void terminal_show(struct terminal *terminal, const struct buffer *frame)
{
    AUTO_BUFFER struct buffer out = { 0 };
    unsigned number = 1;

    if (buffer_equal(frame, &terminal->shown))
        return;
    for (const char *line = buffer_text(frame), *end; (end = strchr(line, '\n')); line = end + 1)
        buffer_printf(&out, CSI "%uH" CSI "%c%.*s", number++, end[1] ? 'K' : 'J', (int)(end - line),
                      line);
    put(buffer_text(&out));
    buffer_clear(&terminal->shown);
    buffer_add(&terminal->shown, frame->data, frame->length);
}

static enum event on_signal(struct terminal *terminal)
{
    struct signalfd_siginfo info;

    if (read(terminal->signal_fd, &info, sizeof info) != sizeof info)
        return EVENT_QUIT;
    buffer_clear(&terminal->shown);
    switch (info.ssi_signo) {
    case SIGWINCH:
        return EVENT_REFRESH;
    case SIGTSTP:
    case SIGCONT: /* after a SIGSTOP, during which a shell may have set its own modes */
        restore_terminal(terminal, info.ssi_signo == SIGTSTP ? SIGTSTP : 0);
        take_terminal(terminal);
        return EVENT_REFRESH;
    default:
        terminal->ended_by = (int)info.ssi_signo;
        return EVENT_QUIT;
    }
}

/* Drops what was typed up to the first key that means something, and that key. */
static enum event next_key(struct buffer *typed)
{
    static const struct {
        const char *text;
        enum event event;
    } keys[] = {
        { "q", EVENT_QUIT },    { "k", EVENT_UP },           { CSI "A", EVENT_UP },
        { "j", EVENT_DOWN },    { CSI "B", EVENT_DOWN },     { " ", EVENT_PAGE_DOWN },
        { "b", EVENT_PAGE_UP }, { CSI "5~", EVENT_PAGE_UP }, { CSI "6~", EVENT_PAGE_DOWN },
    };

    for (; typed->length; buffer_drop_front(typed, 1)) {
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            if (text_after(typed->data, keys[i].text)) {
                buffer_drop_front(typed, strlen(keys[i].text));
                return keys[i].event;
            }
        }
    }
    return EVENT_REFRESH;
}

enum event terminal_wait(struct terminal *terminal, int timeout_ms)
{
    struct pollfd fds[] = { { terminal->signal_fd, POLLIN, 0 }, { STDIN_FILENO, POLLIN, 0 } };
    char typed[256];

    poll(fds, COUNT_OF(fds), terminal->keys.length ? 0 : timeout_ms);
    if (fds[0].revents)
        return on_signal(terminal);
    if (fds[1].revents && !terminal->keys.length) {
        ssize_t bytes = read(STDIN_FILENO, typed, sizeof typed);
        if (bytes <= 0)
            return EVENT_QUIT;
        buffer_add(&terminal->keys, typed, (size_t)bytes);
    }
    return next_key(&terminal->keys);
}
