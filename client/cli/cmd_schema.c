/* cmd_schema.c: compilog schema. It reads the views built into this program, not a collector's. */
#include "client/cli/command.h"
#include "client/link/view_doc.h"
#include "common/print.h"

#include <stdlib.h>
#include <string.h>

enum {
    PAGE_COLUMNS = 100
};

/* Every view's documentation, by the view's name. */
static json_t *all_views(void)
{
    json_t *views = json_object();
    json_t *docs = view_docs();
    size_t index;
    json_t *view;
    json_array_foreach (docs, index, view)
        json_object_set(views, row_text(view, "view"), view);
    json_decref(docs);
    return views;
}

/* Continues a line that has reached `indent`, and breaks it between words. */
static void print_wrapped(const char *text, int indent)
{
    int terminal = print_terminal_columns(stdout);
    int page = terminal && terminal < PAGE_COLUMNS ? terminal : PAGE_COLUMNS;
    for (int column = indent; *text; text += strspn(text, " ")) {
        int len = (int)strcspn(text, " ");
        if (column > indent && column + 1 + len > page)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", len, text);
        text += len;
    }
    putchar('\n');
}

static void print_view(json_t *view)
{
    print_part(stdout, STYLE_BOLD, "%s", row_text(view, "view"));
    fputs(": ", stdout);
    print_wrapped(row_text(view, "description"), (int)strlen(row_text(view, "view")) + 2);

    json_t *columns = json_object_get(view, "columns");
    int width = 0;
    size_t index;
    json_t *column;
    json_array_foreach (columns, index, column) {
        int len = (int)strlen(row_text(column, "name"));
        width = len > width ? len : width;
    }
    json_array_foreach (columns, index, column) {
        print_part(stdout, STYLE_CYAN, "  %-*s  ", width, row_text(column, "name"));
        print_wrapped(row_text(column, "description"), width + 4);
    }
}

static int unknown_view(json_t *views, const char *wanted)
{
    struct buf names = {0};
    const char *name;
    json_t *view;
    json_object_foreach (views, name, view)
        buf_printf(&names, "%s%s", names.len ? ", " : "", name);
    print_note("there is no view '%s'; there are: %s", wanted, buf_text(&names));
    buf_free(&names);
    return EXIT_FAILURE;
}

static int choose(json_t *views, char **wanted, json_t *chosen)
{
    const char *name;
    json_t *view;
    if (!*wanted)
        json_object_foreach (views, name, view)
            json_array_append(chosen, view);
    for (; *wanted; wanted++)
        if (json_array_append(chosen, json_object_get(views, *wanted)) < 0)
            return unknown_view(views, *wanted);
    return EXIT_SUCCESS;
}

static int run(struct invocation *call)
{
    static const char *const formats[] = {"text", "json", NULL};
    int as_json = 0;
    if (option_choice(call, "format", formats, &as_json))
        return EXIT_USAGE;

    json_t *views = all_views();
    json_t *chosen = json_array();
    int status = choose(views, call->operands, chosen);
    if (!status && as_json)
        output_json(stdout, chosen);
    for (size_t i = 0; !status && !as_json && i < json_array_size(chosen); i++) {
        fputs(i ? "\n" : "", stdout);
        print_view(json_array_get(chosen, i));
    }
    json_decref(chosen);
    json_decref(views);
    return status;
}

const struct command cmd_schema = {
    .name = "schema",
    .operands = "[VIEW...]",
    .summary = "describe the views and their columns",
    .description = "Columns that end in _us hold microseconds; times count from 1970, in UTC.",
    .example = "compilog schema compiles spans",
    .options =
        (const struct command_option[]){
            {"format", "FORMAT", "text (the default) or json", 0},
            {0},
        },
    .max_operands = OPERANDS_ANY,
    .run = run,
};
