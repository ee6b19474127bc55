#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "wattle/base/log.h"
#include "wattle/json/yaml.h"

const struct fuzz_target *fuzz_targets;

void fuzz_run(const struct fuzz_target *target, const void *data, size_t bytes)
{
    /* With no room to spare, so that the sanitizer sees a read past the end. */
    AUTO_BUFFER struct buffer input = { xcalloc(bytes + 1, 1), 0, bytes + 1 };

    buffer_add(&input, data, bytes);
    log_configure(LOG_LEVEL_ERROR + 1, false);
    target->run(&input);
}

void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}

void require_reason(const struct error *err)
{
    char printable[sizeof err->text];

    TEXT_COPY(printable, err->text);
    REQUIRE(err->code > 0 && *err->text && text_equal(printable, err->text));
}

int fuzz_file(const struct buffer *content)
{
    int fd = memfd_create("input", MFD_CLOEXEC);

    REQUIRE(fd >= 0 && write_all(fd, content->data, content->length) == 0);
    REQUIRE(lseek(fd, 0, SEEK_SET) == 0);
    return fd;
}

json_t *fuzz_document(const struct buffer *text)
{
    AUTO_JSON json_t *documents = NULL;
    struct error err;

    if (yaml_parse(buffer_text(text), text->length, &documents, &err) < 0)
        require_reason(&err);
    return json_incref(json_array_get(documents, 0));
}

bool fuzz_next_line(struct buffer *rest, struct buffer *line)
{
    if (rest->length == 0)
        return false;

    const char *end = memchr(rest->data, '\n', rest->length);
    *line = (struct buffer){ rest->data, end ? (size_t)(end - rest->data) : rest->length, 0 };
    size_t taken = line->length + (end != NULL);
    *rest = (struct buffer){ rest->data + taken, rest->length - taken, 0 };
    return true;
}
