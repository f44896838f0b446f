/* main.c: the compilog program. Picks the command, and checks that its output was written. */
#include "client/cli/command.h"
#include "common/print.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The everyday commands come first. Those that no group names are listed after the last. */
static const struct {
    const char *title;
    const char *names[8];
} groups[] = {
    {"Every day", {"run", "report", "import", "runs", "ui"}},
    {"Look closer", {"why-miss", "diff", "ranks", "show", "tail", "sql", "schema"}},
    {"Try a fix", {"verify", "tune", "repro"}},
    {"Check, monitor and share", {"check", "mark", "metrics", "export"}},
    {"Collect without 'run'", {"env", "send", "sync"}},
};
#define GROUP_COUNT (sizeof groups / sizeof *groups)

static const struct command *find_command(const char *name)
{
    const struct command *const *command = commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

static bool is_grouped(const struct command *command)
{
    for (size_t i = 0; i < GROUP_COUNT; i++)
        for (const char *const *name = groups[i].names; *name; name++)
            if (strcmp(*name, command->name) == 0)
                return true;
    return false;
}

/* The completions and the man page take each indented line before "Options:" for a command. */
static void list_command(FILE *stream, const struct command *command)
{
    fprintf(stream, "  %-10s%s\n", command->name, command->summary);
}

static void overview(FILE *stream)
{
    fputs("compilog says why a compile was repeated, missed its cache, crashed or was slow.\n\n"
          "Usage: compilog [--dir DIR] COMMAND [OPTIONS] [ARGUMENTS]\n",
          stream);
    for (size_t i = 0; i < GROUP_COUNT; i++) {
        fprintf(stream, "\n%s:\n", groups[i].title);
        for (const char *const *name = groups[i].names; *name; name++)
            list_command(stream, find_command(*name));
    }
    fputs("\nLook after the collector:\n", stream);
    for (const struct command *const *command = commands; *command; command++)
        if (!is_grouped(*command))
            list_command(stream, *command);
    fputs("\nOptions:\n"
          "  --dir DIR   use the collector in DIR (also COMPILOG_DIR)\n"
          "  -h, --help  show this help, or after a command, its help\n"
          "  --version   show the version\n\nExample:\n"
          "  compilog run -- python train.py\n"
          "  compilog report\n",
          stream);
}

static int unknown(const char *name)
{
    const char *nearest = NULL;
    size_t best = 3;
    for (const struct command *const *command = commands; *command; command++) {
        size_t distance = text_distance(name, (*command)->name);
        if (distance < best) {
            best = distance;
            nearest = (*command)->name;
        }
    }
    if (*name == '-')
        print_note("unknown option '%s' before the command", name);
    else if (nearest)
        print_note("unknown command '%s'; did you mean '%s'?", name, nearest);
    else
        print_note("unknown command '%s'", name);
    fputs("See 'compilog --help'.\n", stderr);
    return EXIT_USAGE;
}

static int run_named(const char *name, int argc, char **argv)
{
    const struct command *command = find_command(name);
    return command ? command_main(command, argc, argv) : unknown(name);
}

static int dispatch(int argc, char **argv)
{
    int at = 1;
    while (at < argc && (strcmp(argv[at], "--dir") == 0 || strncmp(argv[at], "--dir=", 6) == 0))
        at += strchr(argv[at], '=') ? 1 : 2;
    if (at >= argc) {
        overview(stderr);
        return EXIT_USAGE;
    }

    char *name = argv[at];
    if (strcmp(name, "--version") == 0) {
        puts("compilog " COMPILOG_VERSION);
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "help") == 0 && at + 1 < argc)
        return run_named(argv[at + 1], 2, (char *[]){argv[0], "--help", NULL});
    if (strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        overview(stdout);
        return EXIT_SUCCESS;
    }
    /* With the name taken out, a --dir before it is one of the command's options. */
    memmove(argv + at, argv + at + 1, (size_t)(argc - at) * sizeof *argv);
    return run_named(name, argc - 1, argv);
}

/* If one of the three is closed, a socket would take its number and receive our output. */
static void reserve_standard_descriptors(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

int main(int argc, char **argv)
{
    reserve_standard_descriptors();
    /* An answer frees small values by the million, which is slow if they are merged only later. */
    mallopt(M_MXFAST, 0);
    /* Output is always UTF-8, and tables need the widths of its characters. */
    setlocale(LC_CTYPE, "C.UTF-8");
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0)
        return print_failure("cannot write the output: %s", strerror(errno));
    if (ferror(stdout) && status == EXIT_SUCCESS)
        return print_failure("cannot write the output");
    return status;
}
