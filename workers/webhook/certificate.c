/*
 * The key and the certificate, from the Secret that the operator made or else from files. A
 * handshake has the broker open the files anew, by path, so it makes no difference whether they
 * were rewritten or a Secret volume swapped a link.
 */
#include <pthread.h>

#include "wattle/base/log.h"
#include "wattle/json/base64.h"
#include "wattle/worker/broker.h"
#include "webhook.h"

enum {
    FRESH_MS = 100, /* so that a flood of handshakes does not keep the supervisor busy */
    MAX_PEM_BYTES = 1 << 20,
    MAX_CHAIN = 16,
};

struct pair {
    struct buffer chain, key; /* as PEM */
};

/* GnuTLS passes its callback no context. The lock also guards the broker's channel. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const struct worker *worker;
    struct pair in_use;
    struct error last_error; /* the last one that was logged */
    int64_t read_ms;
} store;

static void pair_free(struct pair *pair)
{
    buffer_free(&pair->chain);
    buffer_free(&pair->key);
}

static gnutls_datum_t datum_of(const struct buffer *pem)
{
    return (gnutls_datum_t){ (unsigned char *)pem->data, (unsigned)pem->length };
}

static int read_file(enum broker_item item, const char *name, struct buffer *out, struct error *err)
{
    AUTO_CLOSE int fd = broker_ask(store.worker->broker_fd, item, 0, "");
    int result = fd < 0 ? fd : buffer_read(out, fd, MAX_PEM_BYTES);

    return result < 0 ? error_system(err, -result, "read %s", name) : 0;
}

static int check_pair(const struct pair *pair, struct error *err)
{
    gnutls_datum_t chain = datum_of(&pair->chain), key = datum_of(&pair->key);
    gnutls_certificate_credentials_t credentials;

    int result = gnutls_certificate_allocate_credentials(&credentials);
    if (result == 0) {
        result =
            gnutls_certificate_set_x509_key_mem(credentials, &chain, &key, GNUTLS_X509_FMT_PEM);
        gnutls_certificate_free_credentials(credentials);
    }
    if (result < 0)
        return error_set(err, EINVAL, WEBHOOK_CHAIN_FILE " and " WEBHOOK_KEY_FILE ": %s",
                         gnutls_strerror(result));
    return 0;
}

static const char *source_name(void)
{
    const struct options *options = store.worker->options;
    return options->webhook_cert_dir ? options->webhook_cert_dir : options->webhook_secret;
}

/* Takes `found` into use if it is good, and leaves the pair before in its place. */
static int replace_pair(struct pair *found, struct error *err)
{
    struct pair old = store.in_use;

    if (old.key.length && buffer_equal(&found->chain, &old.chain) &&
        buffer_equal(&found->key, &old.key))
        return 0;
    if (check_pair(found, err) < 0)
        return -err->code;

    log_info("serving the certificate in %s", source_name());
    store.in_use = *found;
    *found = old;
    return 0;
}

/* Half of a rotation, or a broken one, leaves the last good pair in use. */
static void note_outcome(const struct error *err)
{
    if (err->code && !text_equal(err->text, store.last_error.text))
        log_warning("%s: %s; %s", source_name(), err->text,
                    store.in_use.key.length ? "the last good certificate stays in use"
                                            : "no client can connect until that is mended");
    store.last_error = *err;
}

static void reload(void)
{
    __attribute__((cleanup(pair_free))) struct pair found = { 0 };
    struct error err = { 0 };

    if (!store.worker->options->webhook_cert_dir)
        return;
    if (read_file(BROKER_WEBHOOK_CHAIN, WEBHOOK_CHAIN_FILE, &found.chain, &err) == 0 &&
        read_file(BROKER_WEBHOOK_KEY, WEBHOOK_KEY_FILE, &found.key, &err) == 0)
        replace_pair(&found, &err);
    note_outcome(&err);
    store.read_ms = monotonic_ms();
}

void certificate_open(const struct worker *worker)
{
    store.worker = worker;
    reload();
}

void certificate_take(const struct object *secret)
{
    __attribute__((cleanup(pair_free))) struct pair found = { 0 };
    const json_t *data = json_at(secret->json, "data");
    struct error err = { 0 };

    base64_decode(json_label(data, WEBHOOK_CHAIN_FILE), &found.chain);
    base64_decode(json_label(data, WEBHOOK_KEY_FILE), &found.key);
    pthread_mutex_lock(&lock);
    replace_pair(&found, &err);
    note_outcome(&err);
    pthread_mutex_unlock(&lock);
}

static int import_pair(const struct pair *pair, gnutls_pcert_st **chain_out, unsigned *length,
                       gnutls_privkey_t *key_out)
{
    gnutls_datum_t chain_pem = datum_of(&pair->chain), key_pem = datum_of(&pair->key);
    gnutls_pcert_st *chain = check_alloc(gnutls_calloc(MAX_CHAIN, sizeof *chain));
    gnutls_privkey_t key = NULL;
    unsigned count = MAX_CHAIN;

    if (gnutls_privkey_init(&key) < 0 ||
        gnutls_privkey_import_x509_raw(key, &key_pem, GNUTLS_X509_FMT_PEM, NULL, 0) < 0 ||
        gnutls_pcert_list_import_x509_raw(chain, &count, &chain_pem, GNUTLS_X509_FMT_PEM, 0) < 0) {
        gnutls_privkey_deinit(key);
        gnutls_free(chain);
        return -1;
    }
    *chain_out = chain;
    *length = count;
    *key_out = key;
    return 0;
}

/* Each session gets a copy, which GnuTLS frees, so none can lose its key to a reload. */
int certificate_retrieve(gnutls_session_t session, const struct gnutls_cert_retr_st *request,
                         gnutls_pcert_st **chain, unsigned *length, gnutls_ocsp_data_st **ocsp,
                         unsigned *ocsp_length, gnutls_privkey_t *key, unsigned *flags)
{
    (void)session, (void)request;
    *ocsp = NULL;
    *ocsp_length = 0;
    *flags = GNUTLS_CERT_RETR_DEINIT_ALL;

    pthread_mutex_lock(&lock);
    if (monotonic_ms() - store.read_ms >= FRESH_MS)
        reload();
    int result = store.in_use.key.length ? import_pair(&store.in_use, chain, length, key) : -1;
    pthread_mutex_unlock(&lock);
    return result;
}
