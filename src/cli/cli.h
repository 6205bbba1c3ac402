/* Commands and their options. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/stop.h"

struct option_spec {
    const char *name;
    const char *value; /* what it takes, such as "FILE"; NULL for a switch */
    const char *help;
    char letter;
};

struct given_option {
    const struct option_spec *spec;
    const char *value;
};

struct invocation {
    const struct command *command;
    char **arguments; /* what is left after the options */
    size_t count;
    ARRAY(struct given_option) options;
    struct arena arena; /* lasts until the command has returned */
};

/* Each is defined in a file src/cli/commands/cmd_NAME.c as `const struct command cmd_NAME`. */
struct command {
    const char *name;
    int order; /* in the list of commands */
    const char *arguments;
    const char *summary;
    const char *description;              /* paragraphs; a line that begins with a space is kept as it is */
    const char *examples;                 /* one to a line, without the program's name */
    const struct option_spec *options[8]; /* lists, each ended by a NULL name */
    enum exit_status (*run)(struct invocation *invocation);
    bool handles_help; /* `run` is called for --help too */
};

/* In the order of the help, and ended by NULL. */
const struct command *const *all_commands(void);
extern const struct option_spec global_options[];

/* The value that was given last, "" for a switch, or NULL. */
const char *option(const struct invocation *invocation, const char *name);

/* All the values that were given, with commas between, or NULL. */
const char *option_list(struct invocation *invocation, const char *name);

/* A whole number above zero, or 0 if the option was not given. */
int64_t option_count(const struct invocation *invocation, const char *name);

/* Exits unless the command was given so many arguments. */
void expect_arguments(const struct invocation *invocation, size_t fewest, size_t most);

/* Complains, and stops the program as base/stop.h describes. */
_Noreturn void die(enum exit_status status, const char *format, ...) PRINTF_LIKE(2);

/* Exits with STATUS_USAGE, and points to the command's help. */
_Noreturn void usage_error(const struct invocation *invocation, const char *format, ...) PRINTF_LIKE(2);

/* A usage error that suggests the nearest of the valid words, or else lists them all. `what` is such as "option". */
_Noreturn void unknown_word(const struct invocation *invocation, const char *what, const char *word,
                            const char *const *valid, size_t count);

/* Exits with the error, unless the call that could set it succeeded. */
static inline void exit_unless(bool succeeded, const struct error *error)
{
    if (!succeeded)
        die(error->is_usage ? STATUS_USAGE : STATUS_FAILED, "%s", error->message);
}

/* Such as "-o, --output FILE". The caller frees it. */
char *option_synopsis(const struct option_spec *spec);

void print_overview(FILE *stream);
void print_help(const struct command *command);

/* Prints an indented term with its explanation beside it. */
void print_definition(const char *term, const char *explanation);

int cli_main(int argc, char **argv);
