/*
 * child.c: runs a program as if the user had typed it.
 *
 * The child stays in our process group, so the terminal and job control reach it directly. We pass
 * on only the signals that it would otherwise miss.
 */
#include "client/cli/child.h"

#include "common/print.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* These outlast one child, as the blocked signals do. */
static sigset_t inherited_mask;
static bool has_blocked;
static int stop_signal;
static pid_t listener;

void child_tell_of_stops(pid_t pid)
{
    listener = pid;
}

static bool asks_to_stop(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

int child_stop_signal(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (int number = 1; !stop_signal && number <= SIGTERM; number++)
        if (asks_to_stop(number) && sigismember(&pending, number))
            stop_signal = number;
    return stop_signal;
}

/* All but those that stop or continue us, and those that mean a fault of our own. */
static void fill_relayed(sigset_t *set)
{
    static const int kept[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigfillset(set);
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        sigdelset(set, kept[i]);
}

static bool child_missed(const siginfo_t *signal_info, pid_t child)
{
    if (signal_info->si_code != SI_KERNEL)
        return signal_info->si_pid != child && signal_info->si_pid != getpid();
    /* The terminal signals its whole foreground group, but tells only the leader of a hang-up. */
    int number = signal_info->si_signo;
    if (number == SIGINT || number == SIGQUIT || number == SIGWINCH || number == SIGHUP)
        return getpgid(child) != getpgrp() || (number == SIGHUP && getsid(0) == getpid());
    return true;
}

static int relay_until_exit(pid_t child, const sigset_t *relayed)
{
    for (;;) {
        /* Any child, because as a container's first process we inherit orphans. */
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == child)
                return status;
            listener = ended == listener ? 0 : listener;
        }

        siginfo_t signal_info;
        int number = sigwaitinfo(relayed, &signal_info);
        stop_signal = asks_to_stop(number) ? number : stop_signal;
        if (number > 0 && number != SIGCHLD && child_missed(&signal_info, child))
            kill(child, number);
        if (listener > 0 && asks_to_stop(number))
            kill(listener, SIGTERM);
    }
}

static int cannot_run(const char *program, int err)
{
    if (err == ENOENT && !strchr(program, '/'))
        print_note("%s: command not found", program);
    else
        print_note("cannot run %s: %s", program, strerror(err));
    return err == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int child_run(char **argv)
{
    sigset_t relayed;
    fill_relayed(&relayed);
    sigprocmask(SIG_BLOCK, &relayed, has_blocked ? NULL : &inherited_mask);
    has_blocked = true;
    /* With SIGCHLD ignored, the kernel would discard the child's status. */
    struct sigaction inherited_action;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited_action);

    pid_t child = fork();
    if (child < 0)
        return W_EXITCODE(cannot_run(argv[0], errno), 0);
    if (child > 0)
        return relay_until_exit(child, &relayed);

    sigaction(SIGCHLD, &inherited_action, NULL);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    execvp(argv[0], argv);
    _exit(cannot_run(argv[0], errno));
}

int child_exit_code(int wait_status)
{
    return WIFSIGNALED(wait_status) ? EXIT_SIGNAL_BASE + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

int child_mirror(int wait_status)
{
    if (WIFSIGNALED(wait_status)) {
        /* A core dump of ours would overwrite the child's. */
        prctl(PR_SET_DUMPABLE, 0);
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(wait_status));
        signal(WTERMSIG(wait_status), SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
        raise(WTERMSIG(wait_status));
    }
    return child_exit_code(wait_status);
}
