/* paths.h: where things are. Each `char *` is the caller's to free. */
#ifndef CLIENT_LINK_PATHS_H
#define CLIENT_LINK_PATHS_H

/* The variable's value, or NULL if it is unset or empty. */
const char *path_from_environment(const char *name);

/* `path` from the root, with no slash at its end. It need not exist. */
char *path_absolute(const char *path);

/* The directory that holds the absolute `path`. */
char *path_parent(const char *path);

/* The directory that holds this program, with links resolved. NULL without /proc. */
char *path_program_directory(void);

/* $XDG_STATE_HOME/compilog, or its default. NULL if the user has no home. */
char *path_own_collector(void);

/* Makes the directory and its parents, for this user alone. Returns 0 or -errno. */
int path_make_directories(const char *path);

#endif
