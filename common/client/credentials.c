#include "wattle/client/credentials.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>

#include "wattle/json/base64.h"
#include "wattle/json/yaml.h"
#include "wattle/worker/broker.h"

#define SERVICE_ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount"

enum { MAX_SECRET_BYTES = 1 << 20 };

static const struct {
    const char *path_key, *inline_key;
} secret_fields[SECRET_KINDS] = {
    [SECRET_AUTHORITY] = { "certificate-authority", "certificate-authority-data" },
    [SECRET_CERTIFICATE] = { "client-certificate", "client-certificate-data" },
    [SECRET_KEY] = { "client-key", "client-key-data" },
    [SECRET_TOKEN] = { "tokenFile", "token" },
};

/* To ignore one of these would be to act as somebody else than the file asks for. */
static const struct {
    const char *key, *subject;
} unsupported[] = {
    { "exec", "credential plugins are" }, { "auth-provider", "credential plugins are" },
    { "as", "impersonation is" },         { "as-uid", "impersonation is" },
    { "as-groups", "impersonation is" },  { "as-user-extra", "impersonation is" },
    { "username", "passwords are" },
};

static bool is_set(const json_t *value)
{
    return json_string_length(value) || json_array_size(value) || json_object_size(value);
}

static char *copy_unless_empty(const char *text)
{
    return *text ? text_format("%s", text) : NULL;
}

static int open_credential(int broker_fd, const char *path)
{
    if (broker_fd != NO_BROKER)
        return broker_ask(broker_fd, BROKER_CREDENTIAL, 0, path);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

static int read_secret(int broker_fd, struct secret *secret)
{
    AUTO_CLOSE int fd = open_credential(broker_fd, secret->path);
    AUTO_BUFFER struct buffer fresh = { 0 };

    int result = fd < 0 ? fd : buffer_read(&fresh, fd, MAX_SECRET_BYTES);
    if (result < 0 || fresh.length == 0)
        return result < 0 ? result : -ENODATA;
    buffer_clear(&secret->value);
    buffer_add(&secret->value, fresh.data, fresh.length);
    return 0;
}

/* The entry of that name in a kubeconfig's list of contexts, clusters or users. */
static json_t *named_entry(const json_t *config, const char *section, const char *name)
{
    AUTO_FREE char *list = text_format("%ss", section);

    JSON_EACH (json_at(config, list), entry)
        if (text_equal(json_text(entry, "name"), name))
            return json_at(entry, section);
    return NULL;
}

static int take_secret(struct secret *secret, enum secret_kind kind, const json_t *section,
                       const char *kubeconfig, struct error *err)
{
    const char *path = json_text(section, secret_fields[kind].path_key);
    const char *value = json_text(section, secret_fields[kind].inline_key);

    /* As in client-go: a token's file beats its inline value, and a certificate's does not. */
    if (*path && (kind == SECRET_TOKEN || !*value)) {
        AUTO_FREE char *copy = text_format("%s", kubeconfig);
        secret->path =
            *path == '/' ? text_format("%s", path) : text_format("%s/%s", dirname(copy), path);
    } else if (kind == SECRET_TOKEN) {
        buffer_add(&secret->value, value, strlen(value));
    } else if (*value && !base64_decode(value, &secret->value)) {
        return error_set(err, EINVAL, "%s: not base64", secret_fields[kind].inline_key);
    }
    return 0;
}

static int load_kubeconfig(struct credentials *out, const char *path, struct error *err)
{
    AUTO_CLOSE int fd = open_credential(out->broker_fd, path);
    AUTO_JSON json_t *documents = NULL;

    if (fd == -ENOENT && strchr(path, ':'))
        return error_set(err, ENOTSUP, "a list of files is not supported without kubectl");
    if (fd < 0)
        return error_system(err, -fd, "open");
    if (yaml_read(fd, &documents, err) < 0)
        return -err->code;

    const json_t *config = json_array_get(documents, 0);
    const char *current = json_text(config, "current-context");
    const json_t *context = named_entry(config, "context", current);
    const json_t *cluster = named_entry(config, "cluster", json_text(context, "cluster"));
    const json_t *user = named_entry(config, "user", json_text(context, "user"));

    if (!context)
        return error_set(err, EINVAL, "current-context: no context is named \"%.80s\"", current);
    if (!*json_text(cluster, "server"))
        return error_set(err, EINVAL, "context %.80s: its cluster has no server", current);
    for (size_t i = 0; i < COUNT_OF(unsupported); i++)
        if (is_set(json_at(user, unsupported[i].key)))
            return error_set(err, ENOTSUP,
                             "%s: %s not supported without kubectl; use a token, a token file or "
                             "a client certificate",
                             unsupported[i].key, unsupported[i].subject);

    out->server = copy_unless_empty(json_text(cluster, "server"));
    out->tls_server_name = copy_unless_empty(json_text(cluster, "tls-server-name"));
    out->proxy_url = copy_unless_empty(json_text(cluster, "proxy-url"));
    out->insecure = json_is_true(json_at(cluster, "insecure-skip-tls-verify"));
    for (enum secret_kind kind = 0; kind < SECRET_KINDS; kind++)
        if (take_secret(&out->secrets[kind], kind, kind == SECRET_AUTHORITY ? cluster : user, path,
                        err) < 0)
            return -err->code;
    return 0;
}

static int load_in_cluster(struct credentials *out, struct error *err)
{
    const char *host = getenv("KUBERNETES_SERVICE_HOST"), *port = getenv("KUBERNETES_SERVICE_PORT");

    if (!host || !port)
        return error_set(err, ENOENT,
                         "this is not a pod, and neither --kubeconfig nor $KUBECONFIG is set");
    out->server = text_format(strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host, port);
    out->secrets[SECRET_AUTHORITY].path = text_format(SERVICE_ACCOUNT "/ca.crt");
    out->secrets[SECRET_TOKEN].path = text_format(SERVICE_ACCOUNT "/token");
    return 0;
}

int credentials_load(struct credentials *out, const char *kubeconfig, int broker_fd,
                     struct error *err)
{
    *out = (struct credentials){ .broker_fd = broker_fd };
    if (kubeconfig && load_kubeconfig(out, kubeconfig, err) < 0)
        return error_wrap(err, "kubeconfig %s", kubeconfig);
    if (!kubeconfig && load_in_cluster(out, err) < 0)
        return -err->code;

    for (struct secret *secret = out->secrets; secret < out->secrets + SECRET_KINDS; secret++) {
        int result = secret->path ? read_secret(broker_fd, secret) : 0;
        if (result < 0)
            return error_system(err, -result, "read %s", secret->path);
    }
    int result = broker_fd == NO_BROKER ? 0 : broker_ask(broker_fd, BROKER_SEAL, 0, "");
    return result < 0 ? error_system(err, -result, "seal the list of credentials") : 0;
}

void credentials_refresh(struct credentials *credentials)
{
    for (enum secret_kind kind = 0; kind < SECRET_KINDS; kind++)
        if (credentials->secrets[kind].path)
            read_secret(credentials->broker_fd, &credentials->secrets[kind]);
}
