#include "wattle/json/base64.h"

#include <gnutls/gnutls.h>

bool base64_decode(const char *text, struct buffer *out)
{
    gnutls_datum_t encoded = { (unsigned char *)text, (unsigned)strlen(text) }, decoded;

    if (gnutls_base64_decode2(&encoded, &decoded) < 0)
        return false;
    buffer_add(out, decoded.data, decoded.size);
    gnutls_free(decoded.data);
    return true;
}

json_t *json_base64(const void *data, size_t bytes)
{
    gnutls_datum_t plain = { (unsigned char *)data, (unsigned)bytes }, encoded = { 0 };

    gnutls_base64_encode2(&plain, &encoded);
    json_t *text = json_stringn(check_alloc(encoded.data), encoded.size);
    gnutls_free(encoded.data);
    return text;
}
