/* The turns that the clients of one address take at costly work. */
#include <arpa/inet.h>
#include <pthread.h>
#include <unistd.h>

#include "unit.h"
#include "wattle/worker/connections.h"

static void remember(void *latest, struct MHD_Connection *connection, void **client,
                     enum MHD_ConnectionNotificationCode change)
{
    connections_notify(NULL, connection, client, change);
    *(void **)latest = *client;
}

static enum MHD_Result refuse(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *bytes, void **state)
{
    (void)context, (void)connection, (void)path, (void)method, (void)version, (void)data;
    (void)state;
    *bytes = 0;
    return MHD_NO;
}

/* A connection on a socket pair, which the server takes to be from that address. */
static struct client *client_from(const char *address)
{
    static struct MHD_Daemon *daemon;
    static void *latest;
    const struct sockaddr_in from = { .sin_family = AF_INET, .sin_addr = { inet_addr(address) } };
    int pair[2];

    if (!daemon)
        daemon = check_alloc(MHD_start_daemon(MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL, refuse, NULL,
                                              MHD_OPTION_NOTIFY_CONNECTION, remember, &latest,
                                              MHD_OPTION_END));
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    ck_assert(MHD_add_connection(daemon, pair[0], (const struct sockaddr *)&from, sizeof from));
    MHD_run(daemon);
    return latest;
}

static void *begin_turn(void *client)
{
    return client_begin_turn(client) ? client : NULL;
}

TEST_CASES(a_busy_address_waits_for_its_own_turns_and_holds_up_no_other, 2)
{
    const bool cut_off = _i;
    struct client *working = NULL, *waiting = client_from("127.0.0.2");
    pthread_t thread;
    void *begun;

    for (unsigned turn = 0; turn < TURNS_PER_ADDRESS; turn++) {
        working = client_from("127.0.0.2");
        ck_assert(client_begin_turn(working));
    }
    ck_assert_int_eq(pthread_create(&thread, NULL, begin_turn, waiting), 0);
    ck_assert(client_begin_turn(client_from("127.0.0.3")));
    sleep_ms(50); /* a chance for the thread to take a turn that it must not get */

    if (cut_off) {
        client_allow(waiting, 0);
        connections_sweep();
    } else {
        client_end_turn(working);
    }
    ck_assert_int_eq(pthread_join(thread, &begun), 0);
    ck_assert_ptr_eq(begun, cut_off ? NULL : waiting);
}
END_TEST
