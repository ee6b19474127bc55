/* The HTTP status codes that Wattle's clients and servers tell apart. */
#pragma once

enum {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_CONFLICT = 409,
    HTTP_GONE = 410,
    HTTP_TOO_LARGE = 413, /* libmicrohttpd has renamed it twice */
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_SERVER_ERROR = 500,    /* and above, such as the 503 of a server that is still starting */
    HTTP_GATEWAY_TIMEOUT = 504, /* also for a resourceVersion that an API server has not reached */
};
