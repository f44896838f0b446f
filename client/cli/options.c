/* options.c: turns a command's arguments into an invocation, and prints its --help. */
#include "client/cli/command.h"

#include "common/memory.h"
#include "common/print.h"
#include "common/text.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long returns this plus an option's index, which keeps clear of the letters. */
enum {
    FIRST_LONG_CODE = 256
};

static const struct command_option common_options[] = {
    {"dir", "DIR", "use the collector in DIR (also COMPILOG_DIR)", 0},
    {"help", NULL, "show this help", 'h'},
    {0},
};

/* The command's own options, then the common ones, then NULL. */
static const struct command_option *option_at(const struct command *command, int index)
{
    for (const struct command_option *own = command->options; own && own->name; own++)
        if (index-- == 0)
            return own;
    for (const struct command_option *common = common_options; common->name; common++)
        if (index-- == 0)
            return common;
    return NULL;
}

static const struct command_option *option_for_code(const struct command *command, int code)
{
    const struct command_option *option;
    for (int i = 0; (option = option_at(command, i)); i++)
        if (code == FIRST_LONG_CODE + i || (code && code == option->letter))
            break;
    return option;
}

/* Of "-x, --name VALUE". */
static int option_width(const struct command_option *option)
{
    size_t value_width = option->value ? 1 + strlen(option->value) : 0;
    return (int)((option->letter ? 6 : 2) + strlen(option->name) + value_width);
}

static void help_options(const struct command *command)
{
    const struct command_option *option;
    int widest = 0;
    for (int i = 0; (option = option_at(command, i)); i++)
        if (option_width(option) > widest)
            widest = option_width(option);
    for (int i = 0; (option = option_at(command, i)); i++) {
        fputs("  ", stdout);
        if (option->letter)
            printf("-%c, ", option->letter);
        printf("--%s%s%s%*s  %s\n", option->name, option->value ? " " : "",
               option->value ? option->value : "", widest - option_width(option), "", option->help);
    }
}

static int help(const struct command *command)
{
    printf("compilog %s: %s\n\n", command->name, command->summary);
    printf("Usage: compilog %s [OPTIONS]%s%s\n", command->name, command->operands ? " " : "",
           command->operands ? command->operands : "");
    if (command->description) {
        putchar('\n');
        print_block(stdout, "", command->description);
    }
    puts("\nOptions:");
    help_options(command);
    puts("\nExample:");
    print_block(stdout, "  ", command->example);
    return EXIT_SUCCESS;
}

int command_usage_error(const struct invocation *call, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *mistake = memory_vformat(format, args);
    va_end(args);
    print_note("%s", mistake);
    print_line(stderr, STYLE_PLAIN, "See 'compilog %s --help'.", call->command->name);
    free(mistake);
    return EXIT_USAGE;
}

static struct option *getopt_tables(const struct command *command, struct buf *letters)
{
    int count = 0;
    while (option_at(command, count))
        count++;

    /* With "-", operands come back in place, whatever POSIXLY_CORRECT says. */
    buf_puts(letters, command->operand_ends_options ? "+:" : "-:");
    struct option *table = memory_zeroed((size_t)count + 1, sizeof *table);
    for (int i = 0; i < count; i++) {
        const struct command_option *option = option_at(command, i);
        table[i] = (struct option){option->name, option->value ? required_argument : no_argument,
                                   NULL, FIRST_LONG_CODE + i};
        if (option->letter)
            buf_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
    }
    return table;
}

static int bad_option(const struct invocation *call, int code, const char *argument)
{
    const struct command_option *option = option_for_code(call->command, optopt);
    if (option && code == ':')
        return command_usage_error(call, "--%s needs a value: %s", option->name, option->value);
    if (option)
        return command_usage_error(call, "--%s takes no value", option->name);
    return command_usage_error(call, "unknown option '%s'", argument);
}

/* SQL may open with two dashes too, but no option's name has a space in it. */
static bool starts_with_comment(const char *argument)
{
    return strncmp(argument, "--", 2) == 0 && strcspn(argument, " \t\n") < strcspn(argument, "=");
}

static int parse(struct invocation *call, int argc, char **argv)
{
    struct buf letters = {0};
    struct option *table = getopt_tables(call->command, &letters);
    int status = 0;
    optind = 0;
    for (int at = 1; !status; at = optind) {
        int code = getopt_long(argc, argv, buf_text(&letters), table, NULL);
        const struct command_option *option = option_for_code(call->command, code);
        if (code == -1)
            break;
        if (code == 1)
            call->operands[call->operand_count++] = optarg;
        else if (!option && starts_with_comment(argv[at]) && !call->command->operand_ends_options)
            call->operands[call->operand_count++] = argv[at];
        else if (!option)
            status = bad_option(call, code, argv[at]);
        else {
            size_t count = (size_t)call->given_count + 1;
            call->given = memory_check(reallocarray(call->given, count, sizeof *call->given));
            call->given[call->given_count++] = (struct given_option){option, optarg};
        }
    }
    while (optind < argc)
        call->operands[call->operand_count++] = argv[optind++];
    free(table);
    buf_free(&letters);
    return status;
}

static int dispatch(struct invocation *call)
{
    const struct command *command = call->command;
    const char *dir = option_value(call, "dir");
    if (option_given(call, "help"))
        return help(command);
    if (dir && !*dir)
        return command_usage_error(call, "--dir is empty");
    if (call->operand_count < command->min_operands)
        return command_usage_error(call, "%s needs %s", command->name, command->operands);
    if (call->operand_count > command->max_operands)
        return command_usage_error(call, "unexpected argument '%s'",
                                   call->operands[command->max_operands]);
    return command->run(call);
}

int command_main(const struct command *command, int argc, char **argv)
{
    struct invocation call = {.command = command};
    call.operands = memory_zeroed((size_t)argc + 1, sizeof *call.operands);
    int status = parse(&call, argc, argv);
    if (!status)
        status = dispatch(&call);
    query_session_free(call.session);
    collector_free(call.collector);
    free(call.given);
    free(call.operands);
    return status;
}

static const struct given_option *given_last(const struct invocation *call, const char *name)
{
    for (int i = call->given_count; i-- > 0;)
        if (strcmp(call->given[i].option->name, name) == 0)
            return &call->given[i];
    return NULL;
}

bool option_given(const struct invocation *call, const char *name)
{
    return given_last(call, name) != NULL;
}

const char *option_value(const struct invocation *call, const char *name)
{
    const struct given_option *given = given_last(call, name);
    return given ? given->value : NULL;
}

const char *option_nth(const struct invocation *call, const char *name, int n)
{
    for (int i = 0; i < call->given_count; i++)
        if (strcmp(call->given[i].option->name, name) == 0 && n-- == 0)
            return call->given[i].value;
    return NULL;
}

int option_integer(const struct invocation *call, const char *name, int64_t min, int64_t max,
                   int64_t *out)
{
    const char *text = option_value(call, name);
    int64_t value;
    if (!text)
        return 0;
    if (!text_parse_integer(text, &value) || value < min || value > max)
        return command_usage_error(
            call, "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", name, min,
            max, text);
    *out = value;
    return 0;
}

int option_duration_us(const struct invocation *call, const char *name, int64_t *out)
{
    const char *text = option_value(call, name);
    if (!text || text_parse_duration(text, out))
        return 0;
    return command_usage_error(call, "--%s takes seconds, or a time such as 12h or 7d, not '%s'",
                               name, text);
}

int option_bytes(const struct invocation *call, const char *name, int64_t *out)
{
    const char *text = option_value(call, name);
    if (!text || text_parse_size(text, out))
        return 0;
    return command_usage_error(call, "--%s takes a size such as 500MB or 2GiB, not '%s'", name,
                               text);
}

int option_choice(const struct invocation *call, const char *name, const char *const *choices,
                  int *out)
{
    const char *text = option_value(call, name);
    if (!text)
        return 0;
    for (int i = 0; choices[i]; i++) {
        if (strcmp(choices[i], text) == 0) {
            *out = i;
            return 0;
        }
    }

    struct buf list = {0};
    for (int i = 0; choices[i]; i++)
        buf_printf(&list, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    command_usage_error(call, "--%s takes %s, not '%s'", name, buf_text(&list), text);
    buf_free(&list);
    return EXIT_USAGE;
}

int command_format(const struct invocation *call, enum output_format *out)
{
    int choice = (int)*out;
    int status = option_choice(call, "format", output_format_names, &choice);
    *out = (enum output_format)choice;
    return status;
}
