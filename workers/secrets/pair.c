#include "pair.h"

#include <gnutls/crypto.h>
#include <gnutls/x509.h>

#include "wattle/json/base64.h"

enum {
    LIFETIME_S = 365 * 86400,
    CLOCK_SKEW_S = 3600, /* by which an API server's clock may be behind */
    SERIAL_BYTES = 16,
};

static bool fill_and_sign(gnutls_x509_crt_t certificate, gnutls_x509_privkey_t key,
                          const char *host, int64_t now_s)
{
    unsigned char serial[SERIAL_BYTES] = { 1 }; /* the first byte keeps it positive */

    return gnutls_rnd(GNUTLS_RND_NONCE, serial + 1, sizeof serial - 1) == 0 &&
           gnutls_x509_crt_set_version(certificate, 3) == 0 &&
           gnutls_x509_crt_set_serial(certificate, serial, sizeof serial) == 0 &&
           gnutls_x509_crt_set_dn(certificate, "CN=Wattle webhook", NULL) == 0 &&
           gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_DNSNAME, host,
                                                (unsigned)strlen(host), GNUTLS_FSAN_SET) == 0 &&
           gnutls_x509_crt_set_key_purpose_oid(certificate, GNUTLS_KP_TLS_WWW_SERVER, 0) == 0 &&
           gnutls_x509_crt_set_activation_time(certificate, now_s - CLOCK_SKEW_S) == 0 &&
           gnutls_x509_crt_set_expiration_time(certificate, now_s + LIFETIME_S) == 0 &&
           gnutls_x509_crt_set_key(certificate, key) == 0 &&
           gnutls_x509_crt_sign2(certificate, certificate, key, GNUTLS_DIG_SHA256, 0) == 0;
}

int pair_generate(const char *host, int64_t now_s, json_t **out, struct error *err)
{
    gnutls_datum_t certificate_pem = { 0 }, key_pem = { 0 };
    gnutls_x509_crt_t certificate = NULL;
    gnutls_x509_privkey_t key = NULL;

    bool made =
        gnutls_x509_privkey_init(&key) == 0 && gnutls_x509_crt_init(&certificate) == 0 &&
        gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA,
                                     GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0) == 0 &&
        fill_and_sign(certificate, key, host, now_s) &&
        gnutls_x509_crt_export2(certificate, GNUTLS_X509_FMT_PEM, &certificate_pem) == 0 &&
        gnutls_x509_privkey_export2(key, GNUTLS_X509_FMT_PEM, &key_pem) == 0;
    if (made)
        *out = json_pack("{so,so}", "certificate",
                         json_base64(certificate_pem.data, certificate_pem.size), "key",
                         json_base64(key_pem.data, key_pem.size));
    gnutls_free(certificate_pem.data);
    gnutls_free(key_pem.data);
    gnutls_x509_crt_deinit(certificate);
    gnutls_x509_privkey_deinit(key);
    return made ? 0 : error_set(err, EIO, "GnuTLS cannot make a certificate for %s", host);
}

struct validity pair_validity(const char *certificate, const char *key, const char *host)
{
    AUTO_BUFFER struct buffer certificate_pem = { 0 };
    AUTO_BUFFER struct buffer key_pem = { 0 };
    gnutls_certificate_credentials_t credentials;
    struct validity validity = { 0 };
    gnutls_x509_crt_t *chain = NULL;
    unsigned length = 0;

    if (!*certificate || !*key || !base64_decode(certificate, &certificate_pem) ||
        !base64_decode(key, &key_pem) || gnutls_certificate_allocate_credentials(&credentials) < 0)
        return validity;

    /* Loading the two checks that they belong together. */
    if (gnutls_certificate_set_x509_key_mem(
            credentials,
            &(gnutls_datum_t){ (unsigned char *)certificate_pem.data,
                               (unsigned)certificate_pem.length },
            &(gnutls_datum_t){ (unsigned char *)key_pem.data, (unsigned)key_pem.length },
            GNUTLS_X509_FMT_PEM) >= 0 &&
        gnutls_certificate_get_x509_crt(credentials, 0, &chain, &length) == 0 &&
        gnutls_x509_crt_check_hostname(chain[0], host))
        validity = (struct validity){ gnutls_x509_crt_get_activation_time(chain[0]),
                                      gnutls_x509_crt_get_expiration_time(chain[0]) };
    while (length > 0)
        gnutls_x509_crt_deinit(chain[--length]);
    gnutls_free((void *)chain);
    gnutls_certificate_free_credentials(credentials);
    return validity;
}
