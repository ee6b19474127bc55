#include "wattle/base/log.h"

#include <time.h>
#include <unistd.h>

#include "wattle/base/text.h"

enum { RECORD_BYTES = 1200 };

static struct {
    enum log_level threshold;
    bool json;
    const char *worker;
} settings = { LOG_LEVEL_INFO, false, "supervisor" };

void log_configure(enum log_level threshold, bool json)
{
    settings.threshold = threshold;
    settings.json = json;
}

void log_identify(const char *worker)
{
    settings.worker = worker;
}

/* Allocates nothing, because running out of memory is logged too. */
void log_write(enum log_level level, const char *format, ...)
{
    static const char *const levels[] = { "debug", "info", "warning", "error" };
    char message[RECORD_BYTES], quoted[2 * RECORD_BYTES], line[2 * RECORD_BYTES + 128];

    if (level < settings.threshold)
        return;

    va_list arguments;
    va_start(arguments, format);
    text_vprint(message, sizeof message, format, arguments);
    va_end(arguments);

    /* The message has no control characters, so both formats quote it alike. */
    char *out = quoted;
    for (const char *in = message; *in; in++) {
        if (*in == '"' || *in == '\\')
            *out++ = '\\';
        *out++ = *in;
    }
    *out = '\0';

    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    TEXT_PRINT(line,
               settings.json
                   ? "{\"time\":\"%.19s.%03ldZ\",\"level\":\"%s\",\"worker\":\"%s\",\"msg\":\"%s\"}"
                   : "time=%.19s.%03ldZ level=%s worker=%s msg=\"%s\"",
               text_timestamp(now.tv_sec).text, now.tv_nsec / 1000000, levels[level],
               settings.worker, quoted);

    /* One write(), so that the records of different workers never interleave. */
    size_t length = strlen(line);
    line[length] = '\n';
    write_all(STDERR_FILENO, line, length + 1);
}
