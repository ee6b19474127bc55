#include "wattle/base/error.h"

#include "wattle/base/text.h"

static int record(struct error *err, int code, const char *cause, const char *format,
                  va_list arguments) PRINTF(4, 0);

/* Builds the text aside, since the arguments may point into `err`. */
static int record(struct error *err, int code, const char *cause, const char *format,
                  va_list arguments)
{
    char context[sizeof err->text];
    struct error built = { .code = code > 0 ? code : EIO };

    text_vprint(context, sizeof context, format, arguments);
    TEXT_PRINT(built.text, "%s%s%s", context, *cause ? ": " : "", cause);
    *err = built;
    return -built.code;
}

int error_set(struct error *err, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = record(err, code, "", format, arguments);
    va_end(arguments);
    return result;
}

int error_system(struct error *err, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = record(err, code, strerror(code), format, arguments);
    va_end(arguments);
    return result;
}

int error_wrap(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = record(err, err->code, err->text, format, arguments);
    va_end(arguments);
    return result;
}

bool error_is_shortage(int code)
{
    return code == ENOMEM || code == ENOBUFS || code == EMFILE || code == ENFILE;
}

uint32_t error_line(const struct error *err, const char **cause)
{
    const char *rest = text_after(err->text, "line ");
    uint64_t line = 0;

    rest = rest && text_scan_number(&rest, UINT32_MAX, &line) ? text_after(rest, ": ") : NULL;
    if (cause)
        *cause = rest ? rest : err->text;
    return (uint32_t)line;
}
