/* Bytes in JSON, as Kubernetes writes them: in Secrets, CA bundles and kubeconfigs. */
#pragma once

#include "wattle/base/text.h"
#include "wattle/json/json.h"

/* Appends the bytes. False if the text is not base64. */
bool base64_decode(const char *text, struct buffer *out);

/* A new string. */
json_t *json_base64(const void *data, size_t bytes);
