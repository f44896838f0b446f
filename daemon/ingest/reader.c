/*
 * reader.c: offers the frames of spool files to their stream. Loop thread only.
 * A file is removed only after its writer's lock is won and all that it holds is committed.
 */
#include "daemon/ingest/reader.h"

#include "common/clock.h"
#include "daemon/base/memory.h"
#include "daemon/ingest/decode.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    NAME_BYTES = 64
};

/* For a frame that the file does not hold whole, and that is not worth reading. */
#define TORN SIZE_MAX

struct spool_file {
    struct spool_file *next;
    uint64_t first_seq;
    ino_t inode;
    off_t seen_size;
    off_t target; /* how far to read while its writer lives */
    off_t offset; /* always between frames */
    struct frame_parser parser;
    bool seen;
    bool due;
    bool released; /* it will be removed after the next commit */
};

struct spool_reader {
    struct source source;
    struct spool_dir *dir;
    struct spool_file *files;
    bool busy;
    bool failing;
};

const char *spool_file_fault(const struct stat *st)
{
    if (S_ISLNK(st->st_mode))
        return "it is a symbolic link";
    if (!S_ISREG(st->st_mode))
        return "it is not a regular file";
    if (st->st_nlink != 1)
        return "it has several hard links";
    return st->st_size > SPOOL_FILE_MAX_BYTES ? "it exceeds the limit of 512 MiB" : NULL;
}

static void file_name(const struct spool_reader *reader, const struct spool_file *file, char *name)
{
    snprintf(name, NAME_BYTES, COMPILOG_SPOOL_FORMAT, reader->source.stream->row.key,
             (unsigned long long)file->first_seq);
}

static void file_fail(struct spool_reader *reader, struct spool_file *file, int cause)
{
    char name[NAME_BYTES];
    char problem[SPOOL_PROBLEM_BYTES];
    file_name(reader, file, name);
    snprintf(problem, sizeof problem, "cannot read the spool file %s: %s", name, strerror(cause));
    if (!reader->dir->problem[0])
        log_write(LOG_ERR, "%s", problem);
    memcpy(reader->dir->problem, problem, sizeof problem);
    /* Any user can make a file unreadable, and that must not hold up everyone's sync. */
    reader->dir->failed = true;
    reader->failing = cause != EACCES;
    file->due = false;
}

static void file_unlink(struct record *release)
{
    const struct spool_dir *dir = release->owner;
    const char *name = release->text[TEXT_FILE_NAME].data;
    struct stat st;
    bool same = fstatat(dir->fd, name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
                st.st_ino == (ino_t)release->number;
    if (same && unlinkat(dir->fd, name, 0) < 0)
        log_write(LOG_ERR, "cannot remove the spool file %s: %s", name, strerror(errno));
    ((struct stream *)release->stream)->streams->wants_sweep = true;
}

static void file_release(struct spool_reader *reader, struct spool_file *file)
{
    char name[NAME_BYTES];
    file_name(reader, file, name);
    struct span text = span_of(name);
    struct record *release = record_new(RECORD_BARRIER, &text, 1);
    release->number = (int64_t)file->inode;
    release->done = file_unlink;
    release->owner = reader->dir;
    stream_push(reader->source.stream, release);
    file->released = true;
    file->due = false;
}

/* False if the frame must wait. */
static bool frame_take(struct spool_reader *reader, struct frame *frame, int64_t now_us)
{
    struct stream *stream = reader->source.stream;
    struct hello hello;
    if (frame->type == FRAME_NOTHING || frame->type == FRAME_SYNC)
        return true;
    if (frame->type == FRAME_HELLO && (stream->greeted || hello_read(frame, 0, &hello))) {
        if (!stream->greeted)
            stream_greet(stream, &hello);
        return true;
    }
    stream->greeted = true;
    return stream_offer(&reader->source, frame, now_us) != OFFER_BLOCKED;
}

/* Its emit never returned, so the seq stays free for whatever the client did next. */
static void tail_refuse(struct spool_reader *reader, struct spool_file *file, struct span tail)
{
    struct stream *stream = reader->source.stream;
    if (!file->next && !stream_is_connected(stream))
        stream_push(stream, reject_new("cut off in the spool: its process died while writing it",
                                       tail, clock_wall_us()));
}

/* Takes the whole frames in `window`. Returns how many bytes the next one needs, if that is more.
 */
static size_t window_take(struct spool_reader *reader, struct spool_file *file, struct span window,
                          off_t size)
{
    struct stream *stream = reader->source.stream;
    int64_t now_us = clock_wall_us();
    for (size_t used = 0; used < window.len;) {
        struct frame frame;
        struct span rest = {window.data + used, window.len - used};
        frame_parse(&file->parser, rest, false, &frame);
        bool stored = frame.seq && frame.seq <= stream->accepted_seq;
        bool torn = (off_t)frame.bytes > size - file->offset;
        /* A torn frame may yet be taken back by its writer, so it must not lose its seq. */
        if (!stored && !torn)
            hazard_judge(&stream->streams->hazard, &frame);
        if (frame.type == FRAME_PARTIAL) {
            file->parser.searched = 0;
            if (!stored || torn)
                return used ? 0 : torn ? TORN : frame.bytes ? frame.bytes : 2 * window.len;
        } else if (!frame_take(reader, &frame, now_us)) {
            break;
        }
        frame_consume(&file->parser, &frame);
        file->offset += (off_t)frame.bytes;
        used += frame.bytes;
    }
    return 0;
}

/* Reads one window, widened until it holds a frame. Returns 1 at a torn tail, 0 or -errno. */
static int file_read(struct spool_reader *reader, struct spool_file *file, int fd, off_t size,
                     bool finished)
{
    char *large = NULL;
    int result = 0;
    for (size_t want = FLOW_SCRATCH_BYTES; want && !result;) {
        size_t left = (size_t)(size - file->offset);
        size_t len = want < left ? want : left;
        char *window = reader->source.stream->streams->flow->scratch;
        if (len > FLOW_SCRATCH_BYTES) {
            free(large);
            window = large = malloc(len);
        }
        ssize_t got = window ? pread(fd, window, len, file->offset) : -1;
        if (got < 0) {
            result = -errno;
            break;
        }
        struct span bytes = {window, (size_t)got};
        want = got ? window_take(reader, file, bytes, size) : 1;
        result = want && (want == TORN || bytes.len == left || bytes.len < len);
        if (result && finished)
            tail_refuse(reader, file, bytes);
    }
    free(large);
    return result;
}

/* Whether the socket brought all that a finished file holds. */
static bool file_is_covered(const struct stream *stream, const struct spool_file *file)
{
    return stream->complete ||
           (file->next && file->next->first_seq <= (uint64_t)stream->accepted_seq + 1);
}

static int file_advance(struct spool_reader *reader, struct spool_file *file, int fd)
{
    struct stream *stream = reader->source.stream;
    /* The lock comes first, so that the size is the last one. */
    bool finished = flock(fd, LOCK_SH | LOCK_NB) == 0;
    struct stat st;
    if (fstat(fd, &st) < 0)
        return -errno;
    if (st.st_ino != file->inode || st.st_uid != stream->row.uid || spool_file_fault(&st)) {
        file->due = false;
        return 0;
    }

    off_t end = finished || st.st_size < file->target ? st.st_size : file->target;
    int torn = 0;
    if (finished && file_is_covered(stream, file))
        file->offset = end;
    else if (file->offset < end)
        torn = file_read(reader, file, fd, st.st_size, finished);
    if (torn < 0)
        return torn;
    if (!torn && file->offset < end)
        return 0;
    file->due = false;
    if (finished)
        file_release(reader, file);
    return 0;
}

static struct spool_file *file_due(const struct spool_reader *reader)
{
    struct spool_file *file = reader->failing ? NULL : reader->files;
    while (file && !file->due)
        file = file->next;
    return file;
}

static void busy_set(struct spool_reader *reader, bool busy)
{
    reader->dir->busy_readers += (size_t)busy - (size_t)reader->busy;
    reader->busy = busy;
}

static void reader_proceed(struct spool_reader *reader)
{
    struct streams *streams = reader->source.stream->streams;
    busy_set(reader, file_due(reader) != NULL);
    if (!reader->busy) {
        reader->source.wanted_seq = 0;
        source_set_debt(streams, &reader->source, DEBT_NONE);
    } else if (!reader->source.wanted_seq) {
        flow_schedule(streams->flow, &reader->source.turn);
    }
}

static void file_visit(struct spool_reader *reader, struct spool_file *file)
{
    char name[NAME_BYTES];
    file_name(reader, file, name);
    /* Any user can swap a FIFO or a link in under this name. */
    int fd =
        openat(reader->dir->fd, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    int err = fd < 0 ? -errno : file_advance(reader, file, fd);
    if (fd >= 0)
        close(fd);
    if (err == -ENOENT || err == -ELOOP || err == -ENXIO)
        file->due = false;
    else if (err < 0)
        file_fail(reader, file, -err);
}

static void reader_turn(void *owner)
{
    struct spool_reader *reader = owner;
    struct stream *stream = reader->source.stream;
    if (source_is_held(&reader->source))
        return;
    /* A first turn passes the files that need no reading, since the roll counts on its hello. */
    for (struct spool_file *file; (file = file_due(reader));) {
        file_visit(reader, file);
        if (file->due || stream->greeted)
            break;
    }
    stream_wake(stream);
    reader_proceed(reader);
}

void reader_see(struct spool_dir *dir, struct stream *stream, uint64_t first_seq,
                const struct stat *st)
{
    struct spool_reader *reader = stream->reader;
    if (!reader) {
        reader = stream->reader = memory_require(malloc(sizeof *reader));
        *reader = (struct spool_reader){
            .source = {.turn = {.run = reader_turn, .owner = reader}, .is_spool = true},
            .dir = dir,
        };
        source_attach(&reader->source, stream);
        stream->spooled = true;
    }

    struct spool_file **link = &reader->files;
    while (*link && (*link)->first_seq < first_seq)
        link = &(*link)->next;
    if (!*link || (*link)->first_seq != first_seq || (*link)->inode != st->st_ino) {
        struct spool_file *file = memory_require(malloc(sizeof *file));
        *file = (struct spool_file){.next = *link, .first_seq = first_seq, .inode = st->st_ino};
        *link = file;
    }
    (*link)->seen = true;
    (*link)->seen_size = st->st_size;
}

void reader_review(struct spool_reader *reader, bool catch_up, enum debt debt)
{
    struct stream *stream = reader->source.stream;
    bool connected = stream_is_connected(stream);
    reader->failing = false;
    reader->source.ended = true;
    for (struct spool_file **link = &reader->files; *link;) {
        struct spool_file *file = *link;
        if (!file->seen) {
            *link = file->next;
            free(file);
            continue;
        }
        file->seen = false;
        link = &file->next;
        if (file->released)
            continue;
        reader->source.ended = false;
        /* A reader that owes is not given more, or a busy client could keep a sync waiting. */
        if (catch_up && (!reader->source.debt || debt > reader->source.debt))
            file->target = file->seen_size;
        file->due |= !connected || file->next || file->offset < file->target;
    }

    if (!reader->files) {
        reader_free(reader);
        return;
    }
    if (debt > reader->source.debt)
        source_set_debt(stream->streams, &reader->source, debt);
    /* An earlier file may have turned up since it was blocked. */
    if (debt)
        reader->source.wanted_seq = 0;
    reader_proceed(reader);
}

bool reader_is_failing(const struct spool_reader *reader)
{
    return reader && reader->failing;
}

void reader_free(struct spool_reader *reader)
{
    if (!reader)
        return;
    while (reader->files) {
        struct spool_file *file = reader->files;
        reader->files = file->next;
        free(file);
    }
    busy_set(reader, false);
    reader->source.stream->reader = NULL;
    source_detach(reader->source.stream->streams, &reader->source);
    free(reader);
}
