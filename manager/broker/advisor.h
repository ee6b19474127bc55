/* The broker's items in the advisors' directories. Each gives a descriptor or a negative errno. */
#pragma once

/* Replaces an earlier socket, and no other kind of file. */
int advisor_listen_at(const char *path);

/* A directory comes ready to be listed, and anything else only to be looked at. */
int advisor_open_plugin_file(const char *directory, const char *path);
